// The line that counts the selected texts, and a chip for each condition.

import { button, byId, setChildren } from "../common/dom.js";
import { count, listSeparator, whole } from "../common/format.js";
import { searchedColumns } from "../common/search.js";
import { chip } from "../common/shell.js";
import { choose, clearChoices } from "../common/state.js";
import { countByCode, documents, nRows, themes } from "../common/store.js";
import { chosenGroups, realThemes, toggleGroup } from "./groups.js";
import { formatRating, meanRating, rating } from "./ratings.js";
import { openGroup } from "./views.js";

const MAX_GROUP_CHIPS = 3;

// These describe the placeholders that follow the model's themes, in their order.
const REST_LABELS = [
  (n) => `${whole(n)} without a theme`,
  (n) => `${whole(n)} blank`,
  (n) => count(n, "non-answer"),
];

const countTexts = ({ rows, isAll }) =>
  `${isAll ? "" : `${whole(rows.length)} of `}${count(nRows, "text")}`;

/** Say how many texts are selected, how many of them have no theme and why, and their rating. */
export function describeSelection(selected) {
  const counts = countByCode(selected.rows, documents.theme, themes.length);
  const rests = themes.slice(realThemes.length).flatMap((rest, i) => {
    const attributes = { class: "quiet", onclick: () => openGroup(rest) };
    const n = counts[rest.index];
    return n ? button(`rest ${rest.key}`, attributes, REST_LABELS[i](n)) : [];
  });
  const mean = rating ? meanRating(selected) : Number.NaN;
  return [
    countTexts(selected),
    selected.rows.length > 0 && (rests.length ? ", including " : ", all with a theme"),
    rests.map((rest, i) => [listSeparator(i, rests.length), rest]),
    ".",
    !Number.isNaN(mean) && ` Mean rating ${formatRating(mean)}.`,
  ];
}

function conditionChips({ kind, label, names }) {
  const remove = () => clearChoices(names);
  if (kind === "search") return [];
  const groups = chosenGroups();
  if (kind !== "theme" || !groups.length) return [chip(label, remove)];
  if (groups.length > MAX_GROUP_CHIPS) return [chip(count(groups.length, "theme"), remove)];
  return groups.map((group) => chip(group.name, () => toggleGroup(group)));
}

export function showStatus(selected, view) {
  const { conditions, isAll, rows } = selected;
  setChildren(byId("status"), describeSelection(selected));
  setChildren(byId("chips"), conditions.flatMap(conditionChips));
  byId("read").hidden = isAll || !rows.length || !["overview", "changes"].includes(view);
  byId("clear").hidden = isAll;
  byId("clear").onclick = () => {
    byId("selection").focus({ preventScroll: true });
    clearChoices(["doc", ...conditions.flatMap(({ names }) => names)]);
  };
}

byId("read").onclick = () => choose({ view: "texts" });
byId("search").hidden = !searchedColumns.length;
