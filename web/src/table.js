// A table that sorts, filters, and builds its rows a page at a time.

import { el, fragment } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string | null} value What it sorts and filters by. A column with none is left out.
 * @property {(row: Row) => Child} [cell] By default, the value.
 * @property {string} [kind] Its class: "number", "wide" for text that may be cut, or "extra" for what a narrow window drops.
 */

const PAGE = 100;

/**
 * Numbers from the largest, text from the first, and unknown values last.
 * @param {number | string | null} a
 * @param {number | string | null} b
 * @param {number} direction
 */
function compare(a, b, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return direction * (typeof a === "number" ? Number(b) - a : a.localeCompare(String(b), "en", { numeric: true }));
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} allColumns
 * @param {{sortable?: boolean, page?: number, search?: {view: string, text: string, hint: string}}} options
 */
export function table(rows, allColumns, { sortable = true, page = PAGE, search } = {}) {
  const columns = allColumns.filter((column) =>
    rows.some((row) => ![null, ""].includes(/** @type {string} */ (column.value(row)))),
  );
  const [body, more, tally] = [el("tbody"), el("button", "more"), el("span", "dim")];
  const input = Object.assign(el("input"), {
    type: "search",
    value: search?.text ?? "",
    placeholder: search?.hint ?? "",
  });
  let [sorted, shown] = [rows, rows];

  const addPage = () => {
    for (const row of shown.slice(body.rows.length, body.rows.length + (body.rows.length ? 5 * PAGE : page))) {
      const cells = columns.map(({ kind, cell, value }) => el("td", kind, cell ? cell(row) : String(value(row) ?? "")));
      for (const cell of cells) if (cell.classList.contains("wide")) cell.title = cell.textContent ?? "";
      body.append(el("tr", "", ...cells));
    }
    more.textContent = `${(shown.length - body.rows.length).toLocaleString("en")} more`;
    more.hidden = body.rows.length >= shown.length;
  };
  const refresh = () => {
    const words = input.value.toLowerCase().split(/[\s*]+/);
    /** @param {Row} row */
    const textOf = (row) =>
      columns.flatMap(({ value }) => (typeof value(row) === "string" ? value(row) : [])).join(" ");
    shown = input.value
      ? sorted.filter((row) => words.every((word) => textOf(row).toLowerCase().includes(word)))
      : sorted;
    tally.textContent = `${shown.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    body.replaceChildren();
    addPage();
  };

  const heads = columns.map(({ title, kind, value }) => {
    const head = Object.assign(el("th", kind, sortable ? el("button", "", title) : title), { scope: "col" });
    head.querySelector("button")?.addEventListener("click", () => {
      const [natural, reversed] = kind?.includes("number") ? ["descending", "ascending"] : ["ascending", "descending"];
      const order = head.ariaSort === natural ? reversed : natural;
      for (const other of heads) other.ariaSort = other === head ? order : null;
      sorted = rows.toSorted((a, b) => compare(value(a), value(b), order === natural ? 1 : -1));
      refresh();
    });
    return head;
  });
  more.addEventListener("click", addPage);
  input.ariaLabel = input.placeholder;
  input.addEventListener("input", () => {
    history.replaceState(null, "", fragment([search?.view ?? "", ...(input.value ? [input.value] : [])]));
    refresh();
  });
  refresh();
  const grid = el("div", "scroll", el("table", "", el("thead", "", el("tr", "", ...heads)), body));
  return el("div", "", search !== undefined && el("p", "search", input, tally), grid, more);
}
