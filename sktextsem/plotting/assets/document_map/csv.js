// Downloading the selected texts, or the table of themes, as CSV.

import { element } from "../common/dom.js";
import {
  columns,
  documents,
  getCell,
  getTheme,
  getThemes,
  nRows,
  texts,
  themes,
} from "../common/store.js";
import { escapeCell } from "./cells.js";
import { parents } from "./groups.js";
import { measure } from "./measures.js";
import { timeColumns } from "./periods.js";
import { hasImpacts, rating } from "./ratings.js";
import { leadingQuotation } from "./theme_table.js";
import { TONES } from "./tones.js";
import { findTrends } from "./trends.js";

const noTheme = themes.find(({ isRest }) => isRest);

const quoted = (value) => `"${String(value).replaceAll('"', '""')}"`;

function columnField(column) {
  const write = column.kind === "number" ? String : escapeCell;
  return [column.name, (row) => write(getCell(column, row))];
}

const themeNames = (row) => getThemes(row).flatMap(({ isRest, name }) => (isRest ? [] : name));

const TEXT_FIELDS = [
  ["Row", (row) => documents.position[row]],
  ["Theme", (row) => escapeCell(getTheme(row).id)],
  // Export blank documents under the name for no theme, since their own would look like a theme.
  ["Theme name", (row) => escapeCell((getTheme(row).isBlank ? noTheme : getTheme(row)).name)],
  parents.length > 0 && ["Parent", (row) => escapeCell(parents[getTheme(row).parent]?.name ?? "")],
  documents.isMultilabel && ["Themes", (row) => escapeCell(themeNames(row).join("; "))],
  [documents.isShare ? "Share" : "Typicality", (row) => documents.strength[row]],
  ...columns.map(columnField),
].filter(Boolean);

/** List the [heading, cell] of each column of the table of themes, with unrounded numbers. */
function themeFields(selected) {
  const number = (value) => (Number.isFinite(value) ? value : "");
  const measured = (heading, key) => [heading, (group) => number(measure(selected, group)[key])];
  const impact = (heading, key) => [
    selected.isAll ? heading : `${heading} (all texts)`,
    (group) => number(group.impact?.[key]),
  ];
  const trends = timeColumns.length > 0 && findTrends(selected);
  const change = (heading, read) => [
    heading,
    (group) => (trends.changeOf(group) ? read(trends.changeOf(group)) : ""),
  ];
  const scope = selected.conditions.map(({ label }) => label).join("; ");
  return [
    ["Theme", ({ id }) => escapeCell(id)],
    ["Theme name", ({ name }) => escapeCell(name)],
    parents.length > 0 && ["Parent", ({ parent }) => escapeCell(parents[parent]?.name ?? "")],
    measured("Texts", "size"),
    measured("Share", "share"),
    ...TONES.map(({ key, label }) => measured(label, key)),
    rating && measured("Mean rating", "meanRating"),
    ...(hasImpacts
      ? [
          impact("Impact", "value"),
          impact("Impact lower", "lower"),
          impact("Impact upper", "upper"),
          impact("Impact q-value", "qValue"),
        ]
      : []),
    ...(trends
      ? [
          change("Change since", ({ start }) => trends.periods.names[start]),
          change("Share before", ({ before }) => before),
          change("Share since", ({ after }) => after),
          change("Change q-value", ({ qValue }) => qValue),
        ]
      : []),
    ["Words", ({ words }) => escapeCell(words.join(", "))],
    texts && ["Quotation", (group) => escapeCell(leadingQuotation(selected, group)?.text ?? "")],
    scope && ["Selection", () => escapeCell(scope)],
  ].filter(Boolean);
}

/**
 * Name the file. The name records any sampling or truncation, since the file may be shared without
 * the page's warning.
 */
function fileName(stem) {
  const sample = documents.total > nRows ? `-from-a-sample-of-${nRows}-of-${documents.total}` : "";
  const cut = documents.cutAt ? `-cut-at-${documents.cutAt}-characters` : "";
  return `${stem}${sample}${cut}.csv`;
}

function download(stem, fields, items) {
  const line = (cells) => `${cells.map(quoted).join(",")}\r\n`;
  const lines = Array.from(items, (item) => line(fields.map(([, cell]) => cell(item))));
  // Excel needs the byte order mark to read UTF-8.
  const parts = ["\ufeff", line(fields.map(([name]) => escapeCell(name))), lines.join("")];
  const href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  element("a", { href, download: fileName(stem) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const downloadTexts = (rows) => download("documents", TEXT_FIELDS, rows);

export const downloadThemes = (selected, groups) =>
  download("themes", themeFields(selected), groups);
