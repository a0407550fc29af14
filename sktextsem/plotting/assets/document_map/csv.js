// The selection as a file for a spreadsheet.

import { element } from "../common/dom.js";
import { cellOf, columns, documents, nRows, strengthName, themeOf } from "../common/store.js";
import { parents } from "./groups.js";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const FORMULA = /^[\t\r]|^\s*[=+\-@＝＋－＠]/;

function quoted(value) {
  const text = String(value);
  // A spreadsheet would run a text that starts like a formula.
  const guard = FORMULA.test(text) && !NUMBER.test(text) ? "'" : "";
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

const FIELDS = [
  ["Row", (row) => documents.position[row]],
  ["Theme", (row) => themeOf(row).id],
  ["Theme name", (row) => themeOf(row).name],
  parents.length > 0 && ["Parent", (row) => parents[themeOf(row).parent]?.name ?? ""],
  [strengthName, (row) => documents.strength[row]],
  ...columns.map((column) => [column.name, (row) => cellOf(column, row)]),
].filter(Boolean);

/** The name says what the page lacks, since the file travels without the page. */
function fileName() {
  const sample = documents.total > nRows ? `-from-a-sample-of-${nRows}-of-${documents.total}` : "";
  const cut = documents.cutAt ? `-cut-at-${documents.cutAt}-characters` : "";
  return `documents${sample}${cut}.csv`;
}

export function download(rows) {
  const line = (cells) => `${cells.map(quoted).join(",")}\r\n`;
  const lines = Array.from(rows, (row) => line(FIELDS.map(([, cell]) => cell(row))));
  // Excel needs the byte order mark to read UTF-8.
  const parts = ["\ufeff", line(FIELDS.map(([name]) => name)), lines.join("")];
  const href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  element("a", { href, download: fileName() }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
