{
  const [table, search, doubtful, shown] = ["people", "search", "doubtful", "shown"].map(id => document.getElementById(id));
  const rows = [...table.tBodies[0].rows];
  const byText = new Intl.Collator("en", {numeric: true}).compare;

  const filter = () => {
    const wanted = search.value.trim().toLowerCase();
    for (const row of rows) {
      const texts = [row.dataset.names ?? "", ...[...row.querySelectorAll("th, .name, .note")].map(part => part.textContent)];
      const found = texts.some(text => text.toLowerCase().includes(wanted));
      row.hidden = !found || (doubtful.checked && !row.matches(".doubtful"));
    }
    const count = rows.filter(row => !row.hidden).length;
    shown.value = count === rows.length ? "" : `${count} of ${rows.length} shown`;
  };
  search.oninput = doubtful.oninput = filter;
  // After Back, the browser fills the controls in again without an event, some time after the page shows.
  addEventListener("pageshow", () => setTimeout(filter));

  const sortBy = heading => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const each of heading.parentNode.cells) each.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    rows.sort((...pair) => {
      const [one, other] = pair.map(row => row.cells[heading.cellIndex]);
      return sign * (one.dataset.value ? one.dataset.value - other.dataset.value : byText(one.textContent, other.textContent));
    });
    for (const row of rows) table.tBodies[0].append(row);
  };
  for (const heading of table.tHead.rows[0].cells) heading.firstChild.onclick = () => sortBy(heading);
  sortBy(table.tHead.rows[0].cells[0]);
}
