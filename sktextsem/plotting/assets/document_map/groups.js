// Groups that the reader can choose. A group is a theme or a parent, and `members` lists its
// themes. The two themes with `isRest` set are placeholders for the outliers and the blank
// documents. A document belongs to every group of which it has a theme.

import { allChosen, choose } from "../common/address.js";
import { content } from "../common/content.js";
import { themeCodes, themeStarts, themes } from "../common/store.js";

for (const [index, theme] of themes.entries()) {
  Object.assign(theme, { index, level: "theme", members: [theme] });
}

export const parents = content.parents.map((parent, index) => ({
  ...parent,
  key: parent.id,
  level: "parent",
  members: themes.filter((theme) => theme.parent === index),
}));

export const allGroups = [...parents, ...themes];

export const isChosen = ({ level, key }) => allChosen(level).includes(key);

export const chosenGroups = () => allGroups.filter(isChosen);

/** List the themes that are chosen, or whose parent is. */
export const chosenThemes = () => [...new Set(chosenGroups().flatMap(({ members }) => members))];

/** Mark the chosen themes with 1, by index. */
export function chosenThemeMask() {
  const members = new Set(chosenThemes());
  return Uint8Array.from(themes, (theme) => members.has(theme));
}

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

/**
 * Count the rows that have any theme of each of `groups`. Return a function that takes one of the
 * groups and gives an array, with its count for each value of `codes[row]` from 0 to `nCodes - 1`.
 */
export function tabulateGroups(rows, groups, codes = null, nCodes = 1) {
  const groupsOfTheme = themes.map(() => []);
  for (const [place, { members }] of groups.entries()) {
    for (const { index } of members) groupsOfTheme[index].push(place);
  }
  const counts = new Int32Array(groups.length * nCodes);
  const lastCounted = new Int32Array(groups.length).fill(-1);
  // Indexed loops, since a click runs these several times over every row.
  for (let r = 0; r < rows.length; r++) {
    const row = rows[r];
    const code = codes ? codes[row] : 0;
    for (let i = themeStarts[row]; i < themeStarts[row + 1]; i++) {
      const own = groupsOfTheme[themeCodes[i]];
      for (let j = 0; j < own.length; j++) {
        if (lastCounted[own[j]] !== row) counts[own[j] * nCodes + code] += 1;
        lastCounted[own[j]] = row;
      }
    }
  }
  const starts = new Map(groups.map((group, place) => [group, place * nCodes]));
  return (group) => counts.subarray(starts.get(group), starts.get(group) + nCodes);
}

/** Return a function that counts how many of `rows` belong to a theme or a parent. */
export function countByGroup(rows) {
  const countsOf = tabulateGroups(rows, allGroups);
  return (group) => countsOf(group)[0];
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
