// The printed version: the conditions, the map, the selected themes and the texts.

import { element, isolated, note } from "../common/dom.js";
import { entry } from "../common/entry.js";
import { count, whole } from "../common/format.js";
import { themeCards } from "./cards.js";
import { chosenOrder, sortedRows } from "./order.js";
import { timeColumns } from "./periods.js";
import { getSearchTerms } from "./search.js";
import { selection } from "./selection.js";
import { chosenView, mapCaption, mapNote, scatters, timeNote } from "./views.js";

// A selection of up to MAX_PRINTED documents is printed in full. For a larger selection, only the
// first N_PRINTED_IF_MORE are printed.
const MAX_PRINTED = 500;
const N_PRINTED_IF_MORE = 50;

function maps() {
  const isComparing = chosenView() === "compare";
  const figure = (scatter, width, height) =>
    element("figure", {}, mapCaption(scatter.layout), scatter.renderStatic(width, height));
  return [
    isComparing
      ? element("div", { class: "thirds" }, ...scatters.map((one) => figure(one, 330, 330)))
      : figure(scatters.at(-1), 720, 560),
    note(mapNote(isComparing)),
  ];
}

export function report() {
  const selected = selection();
  const rows = sortedRows(selected);
  const printed = [...rows.slice(0, rows.length > MAX_PRINTED ? N_PRINTED_IF_MORE : rows.length)];
  const withTrend = timeColumns.length > 0;
  const extent =
    printed.length < rows.length
      ? `The first ${printed.length} of ${whole(rows.length)}; the CSV has them all.`
      : `All ${count(rows.length, "document")}.`;
  return [
    element("h2", {}, selected.status),
    ...selected.conditions.map(({ label }) => element("p", {}, isolated(label))),
    ...maps(),
    element("h2", {}, "Themes"),
    withTrend && note(timeNote()),
    ...themeCards(selected.rows, selected, { withWords: true, withTrend }),
    element("h2", {}, "Texts"),
    note(`${extent} ${chosenOrder().label}.`),
    element("ol", {}, ...printed.map((row) => entry(row, { getSearchTerms }))),
  ];
}
