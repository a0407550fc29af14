// A theme's share among the texts with each value of a metadata column, as in Python's
// `topic_prevalence`.

import { button, element, isolated, note } from "../common/dom.js";
import { percent, whole } from "../common/format.js";
import { choose } from "../common/state.js";
import { countByCode, metadata, nRows, rowsByRank, themeMask } from "../common/store.js";
import { bar } from "./charts.js";
import { levelName } from "./conditions.js";
import { proportions, sharesOfRows } from "./tabulate.js";
import { COMPLAINTS, hasTones } from "./tones.js";

// A column of numbers with more values is cut into `N_RANGES` ranges. Of a column of labels with
// more, only those that are commonest in the theme are listed.
const MAX_VALUES = 12;
const N_RANGES = 5;
const [MIN_DECIMALS, MAX_DECIMALS] = [2, 20];
// Numbers in a column such as "store_id" or "ProductID" are labels, and ranges of them mean
// nothing.
const ID_NAME = /(^|[^A-Za-z])(id|Id|ID)$|[a-z]I[dD]$/;

const isQuantity = ({ kind, name }) => kind === "number" && !ID_NAME.test(name);

/** Make a function that rounds a level to the fewest decimals that keep all `levels` distinct. */
function makeRounder(levels) {
  const round = (level, decimals) => Number(level).toFixed(decimals);
  const nDistinct = (decimals) => new Set(levels.map((level) => round(level, decimals))).size;
  let decimals = MIN_DECIMALS;
  while (decimals < MAX_DECIMALS && nDistinct(decimals) < levels.length) decimals++;
  return (level) => (round(level, decimals).length < level.length ? round(level, decimals) : level);
}

/** Cut a column of numbers into ranges with about equally many rows. */
function binNumbers({ name, levels, values, codes }) {
  const counts = countByCode(rowsByRank, codes, levels.length);
  const nValues = values.at(-1) === null ? levels.length - 1 : levels.length;
  const step = nValues <= MAX_VALUES ? 0 : (nRows - (counts[nValues] ?? 0)) / N_RANGES;
  const [ranges, ofLevel] = [[], []];
  for (let level = 0, nBefore = 0; level < nValues; nBefore += counts[level++]) {
    if (nBefore >= step * ranges.length) ranges.push([levels[level]]);
    ranges.at(-1)[1] = levels[level];
    ofLevel.push(ranges.length - 1);
  }
  const round = makeRounder(ranges.map(([from]) => from));
  const bins = ranges.map(([from, to]) => ({
    label: from === to ? round(from) : `${round(from)} to ${round(to)}`,
    filter: { [`from.${name}`]: from, [`to.${name}`]: to },
  }));
  return {
    getBin: (bin) => bins[bin] ?? { label: levelName(""), filter: { [`is.${name}`]: [""] } },
    nBins: bins.length + 1,
    codes: Int32Array.from(codes).map((code) => ofLevel[code] ?? bins.length),
  };
}

const binLabels = ({ name, levels, codes }) => ({
  getBin: (bin) => ({ label: levelName(levels[bin]), filter: { [`is.${name}`]: [levels[bin]] } }),
  nBins: levels.length,
  codes,
});

/** Check whether a column can group the texts, unlike a constant, an id or free text. */
function isGrouping(column) {
  const { kind, levels, values } = column;
  if (levels.length < 2 || ["date", "year"].includes(kind)) return false;
  if (kind === "category" || levels.length <= Math.max(nRows / 2, MAX_VALUES)) return true;
  return isQuantity(column) && !(levels.length === nRows && values.every(Number.isInteger));
}

const columns = metadata.filter(isGrouping);
const binned = new Map();

function breakdown(column, rows, shares, complaints) {
  if (!binned.has(column))
    binned.set(column, (isQuantity(column) ? binNumbers : binLabels)(column));
  const { getBin, nBins, codes } = binned.get(column);
  const [totals, sums] = [null, shares].map((weights) => countByCode(rows, codes, nBins, weights));
  const negatives = complaints && countByCode(rows, codes, nBins, complaints);
  const filled = [...totals.keys()].filter((bin) => totals[bin] > 0);
  const isLong = !isQuantity(column) && filled.length > MAX_VALUES;
  const listed = isLong
    ? filled
        .filter((bin) => sums[bin] > 0)
        .sort((a, b) => sums[b] - sums[a])
        .slice(0, MAX_VALUES)
    : filled;
  const most = Math.max(...listed.map((bin) => sums[bin] / totals[bin]));
  const cell = (kind, ...children) => element("td", { class: kind }, children);
  const line = (bin) => {
    const { label, filter } = getBin(bin);
    const attributes = { title: "Show only these texts", onclick: () => choose(filter) };
    const share = sums[bin] / totals[bin];
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, button(`${column.name} ${bin}`, attributes, isolated(label))),
      cell(
        "share",
        element(
          "div",
          {},
          element("span", { class: "value number" }, percent(share)),
          bar(share, most),
        ),
      ),
      negatives && cell("negative number", percent(negatives[bin] / totals[bin])),
      cell("size number note", !proportions && `${whole(sums[bin])} of `, whole(totals[bin])),
    );
  };
  const heading = (kind, text) => element("th", { class: kind, scope: "col" }, text);
  const headings = [
    element("td", {}),
    heading("share", "Share"),
    negatives && heading("negative number", COMPLAINTS.label),
    heading("size number", "Texts"),
  ];
  return element(
    "figure",
    { class: "breakdown" },
    element("figcaption", {}, isolated(column.name)),
    element(
      "table",
      {},
      element("thead", {}, element("tr", {}, headings)),
      element("tbody", {}, listed.map(line)),
    ),
    isLong &&
      note(
        `The ${listed.length} of ${whole(filled.length)} values with the most texts in this theme.`,
      ),
  );
}

/** Make a table for each column that can group the texts. */
export function breakdowns({ answered }, group) {
  const shares = sharesOfRows(group);
  const complaints = hasTones && themeMask(group.members, COMPLAINTS.tone);
  return columns.map((column) => breakdown(column, answered, shares, complaints));
}
