// The list of parents and themes, sorted by their number of documents that match the conditions.

import { button, byId, element, isolated, setChildren } from "../common/dom.js";
import { fold } from "../common/fold.js";
import { count, percent, whole } from "../common/format.js";
import { themeTag } from "../common/markers.js";
import { matches, parseQuery } from "../common/query.js";
import { phone } from "../common/shell.js";
import { themes } from "../common/store.js";
import {
  bySize,
  countByGroup,
  isChosen,
  parents,
  pickGroup,
  toggleGroup,
  topGroups,
} from "./groups.js";
import { selection } from "./selection.js";
import { computeShares } from "./shares.js";

const ROW_PIXELS = 21;
const MIN_THEMES = 10;

const list = byId("theme-list");
const searchable = themes.map(({ name, id, words }) => fold([name, id, ...words].join("\n")));
const sizeInAll = countByGroup(selection().rowsMatching(() => false));
const opened = new Set();
let isShowingAll = false;
let listedKey = "";

/**
 * Choose the themes to list initially: the largest theme of each parent, and then as many of the
 * largest remaining themes as fit in the pane.
 */
function leadingThemes(present, sizeOf) {
  if (isShowingAll || !(parents.length || phone.matches)) return new Set(present);
  const ranked = bySize(present, sizeOf);
  const firsts = parents.flatMap((_, i) => ranked.find(({ parent }) => parent === i) ?? []);
  const leading = new Set([...firsts, ...present.filter(({ isRest }) => isRest)]);
  const nLines = phone.matches ? 0 : Math.floor(list.clientHeight / ROW_PIXELS);
  for (const [place, theme] of ranked.entries()) {
    if (place < MIN_THEMES || firsts.length + leading.size < nLines) leading.add(theme);
  }
  return new Set([...leading, ...present.filter(isChosen)]);
}

function groupRow(group, { sizeOf, shareOf, largest, isNarrowed, total }, ...after) {
  const size = sizeOf(group);
  const key = `${group.level} ${group.key}`;
  const share = group.isBlank
    ? "Shares leave these documents out"
    : `${percent(shareOf(group))} of ${whole(total)}`;
  const box = element("input", {
    type: "checkbox",
    tabindex: -1,
    "data-key": `add ${key}`,
    "aria-label": `Add ${group.name}`,
    checked: isChosen(group) ? "" : null,
    onchange: () => toggleGroup(group),
  });
  const row = button(
    key,
    {
      class: "row",
      style: `--size: ${Math.min((100 * size) / largest[group.level], 100)}%`,
      title: [share, group.words?.join(", ")].filter(Boolean).join("\n"),
      "aria-pressed": isChosen(group),
      onclick: (event) => pickGroup(group, event),
    },
    group.level === "theme" ? themeTag(group) : element("b", {}, isolated(group.name)),
    element(
      "span",
      { class: "number" },
      element("span", { class: "size" }, whole(size)),
      isNarrowed && element("span", { class: "note" }, ` of ${whole(sizeInAll(group))}`),
    ),
  );
  return element("div", { class: `line ${group.level}-line` }, box, row, ...after);
}

function parentItem(parent, present, leading, scale) {
  const members = bySize(
    parent.members.filter((theme) => present.has(theme)),
    scale.sizeOf,
  );
  if (!members.length) return null;
  const nMinor = members.filter((theme) => !leading.has(theme)).length;
  const isOpen = opened.has(parent);
  const toggle = button(
    `open ${parent.key}`,
    {
      class: "link note opener",
      "aria-expanded": isOpen,
      "aria-label": `${count(nMinor, "more theme")} of ${parent.name}`,
      title: isOpen ? "Show fewer themes" : `Show ${count(nMinor, "more theme")}`,
      onclick: () => {
        if (!opened.delete(parent)) opened.add(parent);
        showThemes(selection());
      },
    },
    isOpen ? "less" : `+${nMinor}`,
  );
  const shown = members.filter((theme) => isOpen || leading.has(theme));
  const items = shown.map((theme) => element("li", {}, groupRow(theme, scale)));
  return element("li", {}, groupRow(parent, scale, nMinor && toggle), element("ul", {}, items));
}

export function showThemes(selected) {
  const { candidates } = selected;
  const narrowing = selected.conditions.filter(({ kind }) => kind !== "theme");
  const sizeOf = countByGroup(candidates);
  const terms = parseQuery(byId("find-theme").value);
  const present = themes.filter(
    (theme) =>
      matches(terms, searchable[theme.index]) &&
      (sizeOf(theme) || isChosen(theme) || !(narrowing.length || theme.isRest)),
  );
  const leading = terms.length ? new Set(present) : leadingThemes(present, sizeOf);
  const most = (groups) => Math.max(1, ...groups.filter(({ isRest }) => !isRest).map(sizeOf));
  const largest = { theme: most(themes), parent: most(parents) };
  const scale = { sizeOf, largest, isNarrowed: narrowing.length > 0, ...computeShares(candidates) };
  const isPresent = new Set(present);
  const items = topGroups(sizeOf).map((group) =>
    group.level === "parent"
      ? parentItem(group, isPresent, leading, scale)
      : leading.has(group) && element("li", {}, groupRow(group, scale)),
  );
  setChildren(
    list,
    present.length ? items : element("li", { class: "empty" }, "No theme matches."),
  );

  byId("expand").hidden = !isShowingAll && leading.size === present.length;
  byId("expand").textContent = isShowingAll ? "Fewer" : "Show all";
  const listKey = [byId("find-theme").value, ...narrowing.map(({ key }) => key)].join();
  if (listKey !== listedKey) list.scrollTop = 0;
  listedKey = listKey;
}

list.classList.toggle("nested", parents.length > 0);
byId("find-theme").oninput = () => showThemes(selection());
byId("expand").onclick = () => {
  isShowingAll = !isShowingAll;
  opened.clear();
  showThemes(selection());
};
new ResizeObserver(() => phone.matches || showThemes(selection())).observe(byId("themes"));
