const collator = new Intl.Collator("en", { numeric: true });

function compare(first, second) {
  if ("value" in first.dataset && "value" in second.dataset) {
    return first.dataset.value - second.dataset.value;
  }
  return collator.compare(first.textContent, second.textContent);
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.closest("th");
    const body = heading.closest("table").tBodies[0];
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign === 1 ? "ascending" : "descending";
    const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
    // Empty cells go last in either direction.
    cells.sort((a, b) => !a.textContent - !b.textContent || sign * compare(a, b));
    body.append(...cells.map((cell) => cell.parentElement));
  });
}

// A long table would take pages, so it is printed only if the reader has opened it.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) {
    details.open ||= details.querySelectorAll("tbody tr").length <= 30;
  }
});
