// Groups that the reader can choose. A group is a theme or a parent, and `members` lists its
// themes. The themes with `isRest` set are placeholders for the outliers, the blank texts and the
// non-answers. A text belongs to every group of which it has a theme.

import { content } from "../common/content.js";
import { element } from "../common/dom.js";
import { allChosen, choose, chosen } from "../common/state.js";
import { themes } from "../common/store.js";

for (const theme of themes) Object.assign(theme, { level: "theme", members: [theme] });

/** The model's own themes. */
export const realThemes = themes.filter(({ isRest }) => !isRest);

export const parents = content.parents.map((parent, position) => ({
  ...parent,
  index: themes.length + position,
  level: "parent",
  members: themes.filter((theme) => theme.parent === position),
}));

/** All the groups, by their `index`. */
export const allGroups = [...themes, ...parents];

/** The changes to the state that clear the choice of groups, and what depends on it. */
export const NO_GROUP = { theme: "", parent: "", tone: "", doc: "" };

const isChosen = ({ level, key }) => allChosen(level).includes(key);

export function chosenGroups() {
  const keys = { theme: allChosen("theme"), parent: allChosen("parent") };
  return allGroups.filter(({ level, key }) => keys[level].includes(key));
}

/** List the themes that are chosen, or whose parent is. */
export const chosenThemes = () => [...new Set(chosenGroups().flatMap(({ members }) => members))];

/** Add a group to the chosen ones, or remove it. */
export function toggleGroup(group) {
  const others = allChosen(group.level).filter((key) => key !== group.key);
  choose({ [group.level]: isChosen(group) ? others : [...others, group.key], doc: "" });
}

/**
 * Choose only this group. Toggle it instead if Shift, Ctrl or Cmd is held, or if it is already the
 * only chosen group.
 */
export function pickGroup(group, event) {
  const isAlone = isChosen(group) && chosenGroups().length === 1;
  if (event.shiftKey || event.ctrlKey || event.metaKey || isAlone) toggleGroup(group);
  else choose({ ...NO_GROUP, [group.level]: [group.key] });
}

export const isGrouped = () => parents.length > 0 && chosen("group") === "parent";

/** Make the check box that groups a list of themes by parent, if there are parents. */
export function groupingSwitch() {
  const box = element("input", {
    type: "checkbox",
    "data-key": "group",
    checked: isGrouped() ? "" : null,
    onchange: () => choose({ group: isGrouped() ? "" : "parent" }),
  });
  return parents.length > 0 && element("label", { class: "switch" }, box, "Group by parent");
}

/**
 * List {parent, members} in the order that `sort` gives. The themes without a parent come last,
 * with the parent null.
 */
export function groupByParent(listed, sort) {
  const isListed = new Set(listed);
  const orphans = listed.filter(({ parent }) => parent === null);
  return [
    ...sort(parents).map((parent) => ({
      parent,
      members: parent.members.filter((t) => isListed.has(t)),
    })),
    { parent: null, members: orphans },
  ]
    .filter(({ members }) => members.length)
    .map(({ parent, members }) => ({ parent, members: sort(members) }));
}
