// The first view: the findings, and the ranked list of themes.

import { button, element, menu } from "../common/dom.js";
import { listLimit } from "../common/list_limit.js";
import { choose } from "../common/state.js";
import { downloadThemes } from "./csv.js";
import { findings } from "./findings.js";
import { groupByParent, groupingSwitch, isGrouped, realThemes } from "./groups.js";
import { chosenRanking, presentGroups, RANKINGS, rankGroups } from "./ranking.js";
import { tableNotes, themeTable } from "./theme_table.js";

const FIRST_THEMES = 20;

const isTheme = ({ level }) => level === "theme";

/**
 * List about `limit` themes in the chosen order. If they are grouped, each parent comes before its
 * themes, and has an equal part of the limit.
 */
export function listGroups(selected, limit = Infinity) {
  const present = presentGroups(selected, realThemes);
  const sort = (groups) => rankGroups(selected, groups);
  if (!isGrouped()) return sort(present).slice(0, limit);
  const sections = groupByParent(present, sort);
  const nEach = limit < present.length ? Math.max(Math.ceil(limit / sections.length), 2) : Infinity;
  return sections.flatMap(({ parent, members }) => [parent ?? [], members.slice(0, nEach)].flat());
}

/** Offer both directions of each ranking, since a narrow table has no headings to click. */
function rankingMenu() {
  const { key, isReversed } = chosenRanking();
  const choices = RANKINGS.flatMap(({ key, labels }) => [
    [key, labels[0]],
    [`-${key}`, labels[1]],
  ]);
  return menu("Sort by", choices, isReversed ? `-${key}` : key, (rank) => choose({ rank }));
}

export function overview(selected) {
  const nPresent = presentGroups(selected, realThemes).length;
  if (!nPresent) {
    const message = selected.rows.length ? "None of these texts has a theme." : "No text matches.";
    return element("p", { class: "empty" }, message);
  }
  const { limit, moreButton } = listLimit("rows", FIRST_THEMES);
  const groups = listGroups(selected, limit);
  const download = () => downloadThemes(selected, listGroups(selected).filter(isTheme));
  return [
    findings(selected),
    element("div", { class: "options bar" }, rankingMenu(), groupingSwitch()),
    element(
      "div",
      { class: "exports bar" },
      button("download themes", { class: "control", onclick: download }, "Download CSV"),
      button("print", { class: "control", onclick: () => print() }, "Print"),
    ),
    themeTable(selected, groups),
    moreButton(nPresent - groups.filter(isTheme).length),
    tableNotes(selected),
  ];
}
