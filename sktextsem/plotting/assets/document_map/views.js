// The middle pane: one map, three maps, the themes' cards, or their trend charts.

import { choose, chosen } from "../common/address.js";
import { content } from "../common/content.js";
import { button, byId, element, option, setChildren, setValue } from "../common/dom.js";
import { whole } from "../common/format.js";
import { documents } from "../common/store.js";
import { themeCards } from "./cards.js";
import { chosenTime, timeColumns } from "./periods.js";
import { Scatter } from "./scatter.js";

const VIEWS = [
  { key: "", label: "Map" },
  { key: "compare", label: "PCA, MDS, t-SNE" },
  { key: "words", label: "Words and examples" },
  timeColumns.length > 0 && { key: "time", label: "Over time" },
].filter(Boolean);

export const scatters = content.layouts.map((layout) => new Scatter(layout));

export const chosenView = () => (VIEWS.find(({ key }) => key === chosen("view")) ?? VIEWS[0]).key;

export function mapCaption({ name, trustworthiness, perplexity }) {
  const facts = [
    `trustworthiness ${trustworthiness.toFixed(3)}`,
    perplexity && `perplexity ${Number(perplexity.toFixed(1))}`,
  ];
  const quality = element("span", { class: "note" }, facts.filter(Boolean).join(", "));
  return element("figcaption", {}, element("b", {}, name), " ", quality);
}

export function mapNote(isComparing) {
  const nPlaced = content.layouts[0].x.length;
  const distance = content.metric === "jensenshannon" ? "Jensen-Shannon" : "Euclidean";
  return [
    `Near documents are alike${isComparing ? `, by ${distance} distance` : ""}.`,
    documents.isMultilabel &&
      "Each is drawn with its main theme, and counted under all its themes.",
    documents.isShare && "Area is the share of the largest topic.",
    nPlaced > content.maxDrawn && `${whole(content.maxDrawn)} are drawn at a time.`,
    isComparing &&
      "Trustworthiness is 1 if neighbours on a map are true neighbours, and about 0.5 by " +
        "chance. The gaps between t-SNE's islands mean little.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function timeNote() {
  const { column, unit } = chosenTime();
  const nMissing = column.codes.filter((code) => column.values[code] === null).length;
  const missing = nMissing ? ` ${whole(nMissing)} without a time are left out.` : "";
  const measure =
    chosen("measure") === "count"
      ? "the number of documents in that period"
      : "the share of that period's documents, or their number in a chart of all documents";
  const period = unit.includes(" ") ? unit : `one ${unit}`;
  return `A bar is ${period}: ${measure}. Each chart has its own scale.${missing}`;
}

function showCards(selected, view) {
  const parts = { withWords: view === "words", withTrend: view === "time" };
  setChildren(byId("cards"), themeCards(selected.candidates, selected, parts));
  if (view !== "time") return;
  setValue(byId("measure"), chosen("measure") === "count" ? "count" : "");
  setValue(byId("time"), chosenTime().column.name);
  byId("time-note").textContent = timeNote();
}

export function showView(selected) {
  const view = chosenView();
  const hasMaps = view === "" || view === "compare";
  if (document.body.dataset.view !== view) byId("cards").scrollTop = 0;
  document.body.dataset.view = view;
  for (const tab of byId("tabs").children) tab.setAttribute("aria-pressed", tab.value === view);
  byId("maps").hidden = byId("map-note").hidden = !hasMaps;
  byId("cards").hidden = hasMaps;
  byId("time-controls").hidden = view !== "time";
  if (!hasMaps) return showCards(selected, view);
  byId("map-note").textContent = `${mapNote(view === "compare")} Click one, or draw around some.`;
  for (const { map } of scatters) map.redraw();
}

byId("tabs").append(
  ...VIEWS.map(({ key, label }) =>
    button(key, { class: "control", value: key, onclick: () => choose({ view: key }) }, label),
  ),
);
byId("maps").append(
  ...scatters.map(({ layout, map }) =>
    element("figure", { id: layout.method }, mapCaption(layout), map.node),
  ),
);
byId("time").append(...timeColumns.map(({ name }) => option(name, name)));
byId("time").hidden = timeColumns.length < 2;
for (const name of ["time", "measure"]) {
  byId(name).onchange = ({ target }) => choose({ [name]: target.value });
}
