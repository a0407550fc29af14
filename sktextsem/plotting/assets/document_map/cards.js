// A card for each theme, grouped by parent. A card shows the theme's words and an example, its
// trend chart, or both.

import { button, element, isolated, note } from "../common/dom.js";
import { getBody } from "../common/entry.js";
import { percent, whole } from "../common/format.js";
import { excerpt } from "../common/highlight.js";
import { themeTag } from "../common/markers.js";
import {
  documents,
  getCell,
  nRows,
  texts,
  themeCodes,
  themeStarts,
  themes,
  titles,
} from "../common/store.js";
import {
  allGroups,
  bySize,
  chosenThemes,
  countByGroup,
  isChosen,
  pickGroup,
  topGroups,
} from "./groups.js";
import { computeShares } from "./shares.js";
import { trendCharts } from "./trend.js";

const EXAMPLE_LENGTH = 200;

/** Find each theme's most typical row among `rows`: the first in the default order of texts. */
function findExamples(rows) {
  const { theme, rank } = documents;
  const [best, bestKeys] = [[], themes.map(() => Infinity)];
  for (const row of rows) {
    for (let i = themeStarts[row]; i < themeStarts[row + 1]; i++) {
      const code = themeCodes[i];
      const key = rank[row] + (code === theme[row] ? 0 : nRows);
      if (key < bestKeys[code]) [best[code], bestKeys[code]] = [row, key];
    }
  }
  return best;
}

function example(row) {
  const text = (titles && getCell(titles, row)) || (texts && getBody(row));
  return text && element("p", { class: "example", dir: "auto" }, excerpt(text, [], EXAMPLE_LENGTH));
}

export const wordList = ({ words }) =>
  words?.length > 0 && element("p", { class: "words note", dir: "auto" }, words.join(", "));

/** Make a card for each theme that occurs in `rows`. */
export function themeCards(rows, selected, { withWords, withTrend }) {
  const sizeOf = countByGroup(rows);
  const examples = withWords && findExamples(rows);
  const isNarrowed = rows.length < selected.candidates.length;
  const together = { members: isNarrowed ? chosenThemes() : themes };
  const drawTrend = withTrend && trendCharts(selected, [...allGroups, together]);
  const { shareOf } = computeShares(selected.candidates);
  const size = (group) =>
    whole(sizeOf(group)) + (group.isBlank ? "" : ` · ${percent(shareOf(group))}`);
  const heading = (group, name) =>
    button(
      `${group.level} ${group.key}`,
      {
        class: "row",
        "aria-pressed": isChosen(group),
        onclick: (event) => pickGroup(group, event),
      },
      name,
      element("span", { class: "number note" }, size(group)),
    );
  const card = (...children) => element("figure", { class: "card" }, ...children);
  const themeCard = (theme) =>
    card(
      heading(theme, themeTag(theme)),
      withWords && [wordList(theme), !theme.isRest && example(examples[theme.index])].flat(),
      withTrend && drawTrend(theme),
    );
  const combinedCard = (name, group, members = group.members) =>
    withTrend && members.length > 1 && card(element("b", {}, name), drawTrend(group));
  const grid = (...cards) => element("div", { class: "cards" }, ...cards);

  if (!rows.length) return [note("No document matches.")];
  const groups = topGroups(sizeOf).filter(sizeOf);
  const sections = groups
    .filter(({ level }) => level === "parent")
    .flatMap((parent) => {
      const members = bySize(parent.members.filter(sizeOf), sizeOf);
      return [
        element("h3", {}, heading(parent, isolated(parent.name))),
        grid(combinedCard("These themes together", parent, members), members.map(themeCard)),
      ];
    });
  const withoutParent = groups.filter(({ level }) => level === "theme").map(themeCard);
  const all = combinedCard(`${isNarrowed ? "Selected" : "All"} themes together`, together);
  return sections.length
    ? [grid(all), ...sections, grid(withoutParent)]
    : [grid(all, withoutParent)];
}
