// The sort orders of the list of texts.

import { chosen } from "../common/address.js";
import { columns, documents, nRows } from "../common/store.js";
import { chosenThemeMask } from "./groups.js";
import { maskedRows } from "./selection.js";

const DIRECTIONS = {
  number: ["lowest first", "highest first"],
  year: ["oldest first", "newest first"],
  date: ["oldest first", "newest first"],
};

/** Sort rows stably by an integer key. */
function sortedBy(rows, keyOf) {
  // Pack the key and the index into one number: a typed array sorts fastest without a comparator.
  const keys = new Float64Array(nRows);
  for (let i = 0; i < nRows; i++) keys[i] = keyOf(rows[i]) * nRows + i;
  keys.sort();
  return rows.map((_, i) => rows[keys[i] % nRows]);
}

function columnOrders({ name, kind, levels, codes }) {
  const [up, down] = DIRECTIONS[kind] ?? ["ascending", "descending"];
  // Empty cells come last in both directions.
  const reversed = (row) => (levels[codes[row]] ? levels.length - codes[row] : levels.length + 1);
  return [
    { key: `up.${name}`, label: `${name}, ${up}`, keyOf: (row) => codes[row] },
    { key: `down.${name}`, label: `${name}, ${down}`, keyOf: reversed },
  ];
}

const [most, least] = documents.isShare
  ? ["Largest share", "Smallest share"]
  : ["Most typical", "Least typical"];

// `mainThemes` says where the documents go whose main theme is a chosen one.
export const ORDERS = [
  { key: "", label: `${most} first`, keyOf: (row) => documents.rank[row], mainThemes: "first" },
  {
    key: "least",
    label: `${least} first`,
    keyOf: (row) => nRows - documents.rank[row],
    mainThemes: "last",
  },
  { key: "row", label: "As in the data", keyOf: () => 0 },
  {
    key: "theme",
    label: documents.isMultilabel ? "By main theme" : "By theme",
    keyOf: (row) => documents.theme[row],
  },
  ...columns.flatMap(columnOrders),
];

const everyRow = new Int32Array(nRows).map((_, row) => row);
const inDataOrder = sortedBy(everyRow, (row) => documents.position[row]);

export const chosenOrder = () => ORDERS.find(({ key }) => key === chosen("sort")) ?? ORDERS[0];

export function sortedRows({ mask }) {
  const order = chosenOrder();
  order.rows ??= sortedBy(inDataOrder, order.keyOf);
  const rows = maskedRows(mask, order.rows);
  if (!order.mainThemes) return rows;
  const isChosen = chosenThemeMask();
  const [others, main] = [0, 1].map((flag) =>
    rows.filter((row) => isChosen[documents.theme[row]] === flag),
  );
  const [first, last] = order.mainThemes === "first" ? [main, others] : [others, main];
  rows.set(first);
  rows.set(last, first.length);
  return rows;
}
