// Downloading the selection as CSV.

import { element } from "../common/dom.js";
import {
  columns,
  documents,
  getCell,
  getTheme,
  getThemes,
  nRows,
  strengthName,
  themes,
} from "../common/store.js";
import { escapeCell } from "./cells.js";
import { parents } from "./groups.js";

const noTheme = themes.find(({ isRest }) => isRest);

const quoted = (value) => `"${String(value).replaceAll('"', '""')}"`;

function columnField(column) {
  const write = column.kind === "number" ? String : escapeCell;
  return [column.name, (row) => write(getCell(column, row))];
}

const themeNames = (row) => getThemes(row).flatMap(({ isRest, name }) => (isRest ? [] : name));

const FIELDS = [
  ["Row", (row) => documents.position[row]],
  ["Theme", (row) => escapeCell(getTheme(row).id)],
  // Export blank documents under the name for no theme, since their own would look like a theme.
  ["Theme name", (row) => escapeCell((getTheme(row).isBlank ? noTheme : getTheme(row)).name)],
  parents.length > 0 && ["Parent", (row) => escapeCell(parents[getTheme(row).parent]?.name ?? "")],
  documents.isMultilabel && ["Themes", (row) => escapeCell(themeNames(row).join("; "))],
  [strengthName, (row) => documents.strength[row]],
  ...columns.map(columnField),
].filter(Boolean);

/**
 * Name the file. The name records any sampling or truncation, since the file may be shared without
 * the page's warning.
 */
function fileName() {
  const sample = documents.total > nRows ? `-from-a-sample-of-${nRows}-of-${documents.total}` : "";
  const cut = documents.cutAt ? `-cut-at-${documents.cutAt}-characters` : "";
  return `documents${sample}${cut}.csv`;
}

export function download(rows) {
  const line = (cells) => `${cells.map(quoted).join(",")}\r\n`;
  const lines = Array.from(rows, (row) => line(FIELDS.map(([, cell]) => cell(row))));
  // Excel needs the byte order mark to read UTF-8.
  const parts = ["\ufeff", line(FIELDS.map(([name]) => escapeCell(name))), lines.join("")];
  const href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  element("a", { href, download: fileName() }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
