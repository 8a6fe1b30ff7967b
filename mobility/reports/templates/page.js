const plots = [...document.querySelectorAll(".plot")];
const figureOf = plot => JSON.parse(plot.nextElementSibling.textContent);
const drawn = plots.map(plot => Plotly.newPlot(plot, {...figureOf(plot), config}));

// Plotly cannot redraw between the print command and the page layout, so paper gets a picture that scales.
Promise.all(drawn).then(async () => {
  for (const plot of plots) {
    const figure = figureOf(plot), picture = new Image();
    picture.src = await Plotly.toImage(figure, {format: "svg", width: plot.closest(".pair") ? 450 : 940, height: figure.layout.height});
    picture.className = "printed";
    picture.alt = "";
    await picture.decode();
    plot.before(picture);
  }
  document.body.dataset.drawn = plots.length;
});
