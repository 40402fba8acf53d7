const collator = new Intl.Collator("en", { numeric: true });
const MOST_MATCHES = 20;

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function element(name, text) {
  return Object.assign(document.createElement(name), { textContent: text });
}

// The rows beyond the first are packed, already escaped, until a reader sorts or asks for them.
function withAllRows(table) {
  table.unpacked ??= table.dataset.rest
    ? unpack(table.dataset.rest).then((rows) => table.tBodies[0].insertAdjacentHTML("beforeend", rows))
    : Promise.resolve();
  return table.unpacked;
}

function showFirstRows(table) {
  [...table.tBodies[0].rows].forEach((row, number) => (row.hidden = number >= (table.dataset.shown ?? Infinity)));
}

function compare(first, second) {
  if ("value" in first.dataset && "value" in second.dataset) {
    return first.dataset.value - second.dataset.value;
  }
  return collator.compare(first.textContent, second.textContent);
}

async function sortBy(heading) {
  const table = heading.closest("table");
  await withAllRows(table);
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const cells = [...table.tBodies[0].rows].map((row) => row.cells[heading.cellIndex]);
  // Empty cells go last in either direction.
  cells.sort((a, b) => !a.textContent - !b.textContent || sign * compare(a, b));
  table.tBodies[0].replaceChildren(...cells.map((cell) => cell.parentElement));
  showFirstRows(table);
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign === 1 ? "ascending" : "descending";
}

async function showAll(button) {
  const table = button.closest(".table").querySelector("table");
  await withAllRows(table);
  delete table.dataset.shown;
  showFirstRows(table);
  button.remove();
}

async function download(button) {
  const file = new Blob([await unpack(button.dataset.csv)], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: button.dataset.name }).click();
}

function enlarge(image) {
  const dialog = document.querySelector("dialog");
  dialog.replaceChildren(image.cloneNode());
  dialog.showModal();
}

function describe(index, row) {
  const percent = (name) => `${(index[name][row] / 100).toPrecision(2)}%`;
  const item = element("li", "");
  const estimate =
    index.hit_rate[row] === null
      ? "not scored"
      : `rank ${(row + 1).toLocaleString("en")}, estimated rate ${percent("hit_rate")} (${percent("lower")} to ${percent("upper")})`;
  item.append(element("strong", index.compound_id[row]), `: ${estimate}; `);
  item.append(`${index.n_active[row]} of ${index.n_tested[row]} tests were hits`);
  if (index.hit_assays[row]) item.append(` (${index.hit_assays[row]})`);
  if (index.status[row] !== "ok") item.append(`; ${index.status[row]}`);
  item.append(element("code", index.smiles[row] ?? ""));
  return item;
}

async function search(finder) {
  const index = await (finder.index ??= unpack(finder.dataset.index).then(JSON.parse));
  const query = finder.querySelector("input").value.trim();
  const [exact, partial, lower] = [[], [], query.toLowerCase()];
  index.compound_id.forEach((id, row) => {
    const [name, smiles] = [String(id).toLowerCase(), index.smiles[row] ?? ""];
    if (name === lower || smiles === query) exact.push(row);
    else if (name.includes(lower) || smiles.includes(query)) partial.push(row);
  });
  const rows = [...exact, ...partial];
  const list = element("ul", "");
  list.append(...rows.slice(0, MOST_MATCHES).map((row) => describe(index, row)));
  const more = rows.length > MOST_MATCHES ? `; the first ${MOST_MATCHES} are shown` : "";
  const count = element("p", `${rows.length.toLocaleString("en")} found${more}.`);
  finder.querySelector("output").replaceChildren(...(query ? [count, list] : []));
}

addEventListener("click", ({ target }) => {
  if (target.closest("dialog")) target.closest("dialog").close();
  else if (target.matches("main img")) enlarge(target);
  else if (target.matches("th [role=button]")) sortBy(target.parentElement);
  else if (target.matches(".more")) showAll(target);
  else if (target.matches("[data-csv]")) download(target);
});

addEventListener("keydown", (event) => {
  if (["Enter", " "].includes(event.key) && event.target.matches("[tabindex]")) {
    event.preventDefault();
    event.target.click();
  }
});

addEventListener("input", ({ target }) => search(target.closest(".finder")));

// A long table would take pages, so it is printed only if the reader has opened it.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) {
    details.open ||= details.querySelectorAll("tbody tr").length <= 30;
  }
});
