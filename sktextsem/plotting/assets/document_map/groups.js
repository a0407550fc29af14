// Groups that the reader can choose. A group is a theme or a parent, and `members` lists its
// themes. The two themes with `isRest` set are placeholders for the outliers and the blank
// documents.

import { allChosen, choose } from "../common/address.js";
import { content } from "../common/content.js";
import { countByCode, documents, themes } from "../common/store.js";

for (const [index, theme] of themes.entries()) {
  Object.assign(theme, { index, level: "theme", members: [theme] });
}

export const parents = content.parents.map((parent, index) => ({
  ...parent,
  key: parent.id,
  level: "parent",
  members: themes.filter((theme) => theme.parent === index),
}));

export const isChosen = ({ level, key }) => allChosen(level).includes(key);

export const chosenGroups = () => [...parents, ...themes].filter(isChosen);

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
  else choose({ theme: "", parent: "", doc: "", [group.level]: [group.key] });
}

/** Return a function that counts how many of `rows` belong to a group. */
export function countByGroup(rows) {
  const counts = countByCode(rows, documents.theme, themes.length);
  return ({ members }) => members.reduce((sum, { index }) => sum + counts[index], 0);
}

/** Sort groups by decreasing size, with the outliers and the blank documents last. */
export function bySize(groups, sizeOf) {
  const rank = (group) => Number(group.isRest ?? false);
  return groups.toSorted((a, b) => rank(a) - rank(b) || sizeOf(b) - sizeOf(a));
}

/** List the parents and the themes without a parent, by size. */
export function topGroups(sizeOf) {
  return bySize([...parents, ...themes.filter(({ parent }) => parent === null)], sizeOf);
}
