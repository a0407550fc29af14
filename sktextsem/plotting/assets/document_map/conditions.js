// The conditions that select documents: search, themes, map region and metadata filters. Each has a
// `kind`, a `label`, the `names` of its URL parameters, and a `mask()` of the rows that meet it.

import { parseQuery } from "../common/query.js";
import { chosenQuery, searchMask } from "../common/search.js";
import { allChosen, chosen } from "../common/state.js";
import { markRows, metadata, nRows, themeMask, themes } from "../common/store.js";
import { chosenGroups, chosenThemes } from "./groups.js";
import { chosenRegion, regionMask } from "./region.js";
import { chosenTone } from "./tones.js";

const DAY = 86_400_000;

export const levelName = (level) => level || "(empty)";

const levelMask = (column, isWanted) => markRows(new Uint8Array(nRows), column, isWanted);

function bySearch() {
  const query = chosenQuery();
  if (!query.length) return null;
  const label = `Search: ${chosen("q")}`;
  return { kind: "search", names: ["q"], label, mask: () => searchMask(query) };
}

/** Select the texts with a passage that has both a chosen theme and the chosen tone. */
function byTheme() {
  const [groups, tone] = [chosenGroups(), chosenTone()];
  if (!groups.length && !tone) return null;
  const labels = [groups.map(({ name }) => name).join(" or "), tone && `${tone.label} only`];
  return {
    kind: "theme",
    names: ["theme", "parent", "tone"],
    label: labels.filter(Boolean).join(", "),
    mask: () => themeMask(groups.length ? chosenThemes() : themes, tone?.tone),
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
  const query = parseQuery(chosen(name));
  if (!query.length) return null;
  return { names: [name], label: chosen(name), mask: () => searchMask(query, [column]) };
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
  const ofKind = { category: () => null, text: byWords }[column.kind] ?? byRange;
  return [byCategory(column), ofKind(column)].filter(Boolean).map((filter) => ({
    ...filter,
    kind: "filter",
    column,
    label: `${column.name}: ${filter.label}`,
  }));
}

export function readConditions() {
  return [bySearch(), byTheme(), byRegion(), ...metadata.flatMap(byColumn)].filter(Boolean);
}
