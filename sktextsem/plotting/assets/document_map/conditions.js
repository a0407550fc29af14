// The conditions that select documents: search, themes, map region and metadata filters. Each has a
// `kind`, a `label`, the `names` of its URL parameters, and a `mask()` of the rows that meet it.

import { allChosen, chosen } from "../common/address.js";
import { parseQuery } from "../common/query.js";
import { columns, metadata, nRows, themeCodes, themeStarts } from "../common/store.js";
import { chosenGroups, chosenThemeMask } from "./groups.js";
import { chosenRegion, regionMask } from "./region.js";
import { markRows, scope, searchMask } from "./search.js";

const DAY = 86_400_000;

export const levelName = (level) => level || "(empty)";

const levelMask = (column, isWanted) => markRows(new Uint8Array(nRows), column, isWanted);

function bySearch() {
  const terms = parseQuery(chosen("q"));
  if (!terms.length) return null;
  return {
    kind: "search",
    names: ["q", "in"],
    label: `Search${scope() ? ` in ${scope().name}` : ""}: ${chosen("q")}`,
    mask: () => searchMask(terms, scope() ? [scope()] : columns),
  };
}

/** Mark the rows that have any of the themes that `isWanted` marks. */
function themeMask(isWanted) {
  const mask = new Uint8Array(nRows);
  for (let row = 0; row < nRows; row++) {
    for (let i = themeStarts[row]; i < themeStarts[row + 1]; i++)
      mask[row] |= isWanted[themeCodes[i]];
  }
  return mask;
}

function byTheme() {
  const groups = chosenGroups();
  if (!groups.length) return null;
  return {
    kind: "theme",
    names: ["theme", "parent"],
    label: groups.map(({ name }) => name).join(" or "),
    mask: () => themeMask(chosenThemeMask()),
  };
}

function byRegion() {
  const region = chosenRegion();
  if (!region) return null;
  const label = `An area of the ${region.layout.name} map`;
  return { kind: "region", names: ["region"], label, mask: () => regionMask(region) };
}

function byCategory(column) {
  const name = `is.${column.name}`;
  const wanted = new Set(allChosen(name));
  if (!wanted.size) return null;
  const isWanted = Uint8Array.from(column.levels, (level) => wanted.has(level));
  const label = [...wanted].map(levelName).join(" or ");
  return { names: [name], label, mask: () => levelMask(column, isWanted) };
}

function byWords(column) {
  const name = `has.${column.name}`;
  const terms = parseQuery(chosen(name));
  if (!terms.length) return null;
  return { names: [name], label: chosen(name), mask: () => searchMask(terms, [column]) };
}

function byRange(column) {
  const names = [`from.${column.name}`, `to.${column.name}`];
  const [from, to] = names.map(chosen);
  if (!from && !to) return null;
  const isDate = column.kind === "date";
  const read = isDate ? Date.parse : Number;
  const low = from ? read(from) : -Infinity;
  // Include the whole of the last day.
  const high = to ? read(to) + (isDate ? DAY - 1 : 0) : Infinity;
  const isWithin = (value) => value !== null && value >= low && value <= high;
  const ends = [from && `from ${from}`, to && `to ${to}`];
  const label = from === to ? from : ends.filter(Boolean).join(" ");
  return { names, label, mask: () => levelMask(column, Uint8Array.from(column.values, isWithin)) };
}

function byColumn(column) {
  const filter = ({ category: byCategory, text: byWords }[column.kind] ?? byRange)(column);
  return filter && { ...filter, kind: "filter", column, label: `${column.name}: ${filter.label}` };
}

export function readConditions() {
  return [bySearch(), byTheme(), byRegion(), ...metadata.map(byColumn)].filter(Boolean);
}
