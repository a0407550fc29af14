// The sort orders of the list of texts.

import { chosen } from "../common/state.js";
import { columns, documents, maskedRows, nRows, rowsByRank, themes } from "../common/store.js";
import { chosenThemes } from "./groups.js";

const DIRECTIONS = {
  number: ["lowest first", "highest first"],
  year: ["oldest first", "newest first"],
  date: ["oldest first", "newest first"],
};

/** Sort all the rows by an integer key, and then by their position in the data. */
function sortedBy(keyOf) {
  const { position, total } = documents;
  // Pack the key and the position into one number: a typed array sorts fastest without a
  // comparator.
  const [keys, rowAt] = [new Float64Array(nRows), new Int32Array(total)];
  for (let row = 0; row < nRows; row++) {
    keys[row] = keyOf(row) * total + position[row];
    rowAt[position[row]] = row;
  }
  return new Int32Array(keys.sort().map((key) => rowAt[key % total]));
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

// An order has its `rows`, or the `keyOf` a row to sort them by when it is first chosen.
// `mainThemes` says where the documents go whose main theme is a chosen one.
export const ORDERS = [
  { key: "", label: `${most} first`, rows: rowsByRank, mainThemes: "first" },
  {
    key: "least",
    label: `${least} first`,
    rows: rowsByRank.toReversed(),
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

export const chosenOrder = () => ORDERS.find(({ key }) => key === chosen("sort")) ?? ORDERS[0];

export function sortedRows({ mask }) {
  const order = chosenOrder();
  order.rows ??= sortedBy(order.keyOf);
  const rows = maskedRows(mask, order.rows);
  if (!order.mainThemes) return rows;
  const isChosen = new Uint8Array(themes.length);
  for (const { index } of chosenThemes()) isChosen[index] = 1;
  const masks = [new Uint8Array(nRows), new Uint8Array(nRows)];
  for (const row of rows) masks[isChosen[documents.theme[row]]][row] = 1;
  const [others, main] = masks.map((one) => maskedRows(one, rows));
  const [first, last] = order.mainThemes === "first" ? [main, others] : [others, main];
  rows.set(first);
  rows.set(last, first.length);
  return rows;
}
