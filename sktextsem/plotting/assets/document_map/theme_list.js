// The list of themes beside the map, by size. It chooses the themes that the map highlights.

import { button, byId, element, isolated, setChildren, setValue } from "../common/dom.js";
import { fold } from "../common/fold.js";
import { percent } from "../common/format.js";
import { listLimit } from "../common/list_limit.js";
import { themeTag } from "../common/markers.js";
import { matches, parseQuery } from "../common/query.js";
import { adjust, chosen } from "../common/state.js";
import { themes } from "../common/store.js";
import {
  chosenGroups,
  groupByParent,
  groupingSwitch,
  isGrouped,
  pickGroup,
  toggleGroup,
} from "./groups.js";
import { measure } from "./measures.js";
import { getRanking, rankGroups } from "./ranking.js";

const FIRST_LINES = 80;

const list = byId("theme-list");
const searchable = themes.map(({ name, id, words }) => fold([name, id, ...words].join("\n")));
let listed = { selected: null, key: "", limit: 0, lines: [] };

function makeLine(group, share, largest) {
  const key = `${group.level} ${group.key}`;
  const box = element("input", {
    type: "checkbox",
    tabindex: -1,
    "data-key": `add ${key}`,
    "aria-label": `Add ${group.name}`,
    onchange: () => toggleGroup(group),
  });
  const row = button(
    key,
    {
      class: "row",
      style: `--size: ${(100 * share) / largest}%`,
      onclick: (event) => pickGroup(group, event),
    },
    group.level === "theme" ? themeTag(group) : element("b", {}, isolated(group.name)),
    element("span", { class: "number" }, percent(share)),
  );
  return { group, box, row, node: element("li", { class: `line ${group.level}-line` }, box, row) };
}

function listGroups(selected) {
  const query = parseQuery(chosen("find"));
  const shareOf = (group) => measure(selected, group).share;
  const present = themes.filter(
    (theme) => !theme.isBlank && shareOf(theme) > 0 && matches(query, searchable[theme.index]),
  );
  const sort = (groups) =>
    rankGroups(selected, groups, getRanking("share")).sort(
      (a, b) => Boolean(a.isRest) - Boolean(b.isRest),
    );
  return isGrouped()
    ? groupByParent(present, sort).flatMap(({ parent, members }) => [parent ?? [], members].flat())
    : sort(present);
}

function fillList(selected, { limit, moreButton }) {
  const groups = listGroups(selected);
  const shares = groups.map((group) => measure(selected, group).share);
  const largest = Math.max(...shares);
  const lines = groups.slice(0, limit).map((group, i) => makeLine(group, shares[i], largest));
  const last = groups.length ? moreButton(groups.length - limit) : "No theme matches.";
  setChildren(
    list,
    lines.map(({ node }) => node),
    last && element("li", { class: "empty" }, last),
  );
  setChildren(byId("map-grouping"), groupingSwitch());
  setValue(byId("find-theme"), chosen("find"));
  list.classList.toggle("grouped", isGrouped());
  return lines;
}

export function showThemeList(selected) {
  const [key, paging] = [`${isGrouped()} ${chosen("find")}`, listLimit("lines", FIRST_LINES)];
  const isNewList = listed.selected !== selected || listed.key !== key;
  if (isNewList) list.scrollTop = 0;
  if (isNewList || listed.limit !== paging.limit) {
    listed = { selected, key, limit: paging.limit, lines: fillList(selected, paging) };
  }
  const groups = new Set(chosenGroups());
  for (const { group, box, row } of listed.lines) {
    box.checked = groups.has(group);
    row.setAttribute("aria-pressed", box.checked);
  }
}

byId("find-theme").oninput = ({ target }) => adjust({ find: target.value });
