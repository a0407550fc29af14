// The map, or the three maps side by side.

import { content } from "../common/content.js";
import { byId, element } from "../common/dom.js";
import { whole } from "../common/format.js";
import { choose, chosen } from "../common/state.js";
import { documents } from "../common/store.js";
import { chosenGroups } from "./groups.js";
import { Scatter } from "./scatter.js";

export const scatters = content.layouts.map((layout) => new Scatter(layout));

export const isComparing = () => chosen("maps") === "all";

export function mapCaption({ name, trustworthiness, perplexity }) {
  const facts = [
    `trustworthiness ${trustworthiness.toFixed(3)}`,
    perplexity && `perplexity ${Number(perplexity.toFixed(1))}`,
  ];
  const quality = element("span", { class: "note" }, facts.filter(Boolean).join(", "));
  return element("figcaption", {}, element("b", {}, name), " ", quality);
}

export function mapNote() {
  const nPlaced = content.layouts[0].x.length;
  const distance = content.metric === "jensenshannon" ? "Jensen-Shannon" : "Euclidean";
  return [
    "Each point is a text, and near texts are alike.",
    isComparing() && `Their distance is ${distance}.`,
    documents.isMultilabel && "Each has the colour of its main theme.",
    documents.isShare && "Area is the share of the largest topic.",
    nPlaced > content.maxDrawn && `${whole(content.maxDrawn)} are drawn at a time.`,
    isComparing() &&
      "Trustworthiness is 1 if neighbours on a map are true neighbours, and about 0.5 by " +
        "chance. The gaps between t-SNE's islands mean little.",
  ]
    .filter(Boolean)
    .join(" ");
}

let shownGroups = "";

export function showMap(selected, isRestored) {
  const groups = chosenGroups()
    .map(({ index }) => index)
    .join();
  // A URL has its own zoom, which may look elsewhere on purpose.
  const isNewChoice = groups && groups !== shownGroups && !isRestored;
  shownGroups = groups;
  document.querySelector("main").classList.toggle("comparing", isComparing());
  byId("map-note").textContent = `${mapNote()} Click one, or draw around some.`;
  byId("compare").textContent = isComparing() ? "Show one map" : "Compare PCA, MDS and t-SNE";
  for (const scatter of isComparing() ? scatters : scatters.slice(-1)) {
    if (isNewChoice) scatter.reveal(selected.rows);
    scatter.map.redraw();
  }
}

byId("compare").onclick = () => choose({ maps: isComparing() ? "" : "all" });
byId("maps").append(
  ...scatters.map(({ layout, map }) =>
    element("figure", { id: layout.method }, mapCaption(layout), map.node),
  ),
);
