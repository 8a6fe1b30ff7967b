const plots = [...document.querySelectorAll(".plot")];
const figureOf = plot => JSON.parse(plot.nextElementSibling.textContent);
const phone = matchMedia("(max-width: 640px)");

function draw(plot) {
  const wide = figureOf(plot), figure = phone.matches ? {...wide, ...wide.phone} : wide;
  plot.style.height = `${figure.layout.height}px`;
  return Plotly.newPlot(plot, {...figure, config});
}

// Plotly cannot redraw between the print command and the page layout, so paper gets a picture that scales.
async function drawForPrint(plot) {
  const figure = figureOf(plot), picture = new Image();
  picture.src = await Plotly.toImage(figure, {format: "svg", width: plot.closest(".pair") ? 450 : 940, height: figure.layout.height});
  picture.className = "printed";
  picture.alt = "";
  await picture.decode();
  plot.before(picture);
}

(async () => {
  if (window.Plotly) {
    phone.onchange = () => plots.forEach(draw);
    await Promise.all(plots.map(draw));
    for (const plot of plots) await drawForPrint(plot);
  } else {
    for (const plot of plots) {
      plot.textContent = `This figure needs ${plotlyFile} in the same folder. For pages that work alone, use mobility report --standalone.`;
      plot.className = "missing";
      plot.style.height = "";
    }
  }
  document.body.dataset.drawn = plots.length;
})();
