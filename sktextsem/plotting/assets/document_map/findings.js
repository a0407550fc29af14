// The main findings of a selection, in a few sentences.

import { element } from "../common/dom.js";
import { listSeparator } from "../common/format.js";
import { parents, realThemes } from "./groups.js";
import { timeColumns } from "./periods.js";
import { getRanking, presentGroups, rankGroups } from "./ranking.js";
import { formatImpact, hasClearImpact, hasImpacts } from "./ratings.js";
import { groupLink } from "./theme_table.js";
import { COMPLAINTS, hasTones } from "./tones.js";
import { findTrends } from "./trends.js";

const MAX_NAMED = 3;

/** Name the first few groups, as in "a, b and c". With `countsRest`, end with "and 5 more". */
function nameSome(groups, place, { countsRest = false } = {}) {
  const parts = groups.slice(0, MAX_NAMED).map((group) => groupLink(group, place));
  if (countsRest && groups.length > MAX_NAMED) parts.push(`${groups.length - MAX_NAMED} more`);
  return parts.map((part, i) => [listSeparator(i, parts.length), part]);
}

function largestThemes(selected) {
  const ranked = rankGroups(selected, presentGroups(selected, realThemes), getRanking("share"));
  const opening = ranked.length > 1 ? "The largest themes are " : "The only theme is ";
  return ranked.length > 0 && [opening, nameSome(ranked, "largest "), ". "];
}

function damagingThemes(selected) {
  const findClear = (groups) =>
    rankGroups(selected, groups, getRanking("impact")).filter(
      (group) => hasClearImpact(group) && group.impact.value < 0,
    );
  // With few texts, a cost is often clear only for a parent.
  const damaging = [realThemes, parents].map(findClear).find(({ length }) => length);
  if (!damaging) {
    return [largestThemes(selected), "No theme's complaints lower the rating by more than noise. "];
  }
  const [worst, ...others] = damaging;
  return [
    selected.isAll ? "Complaints about " : "Across all texts, complaints about ",
    groupLink(worst, "damaging "),
    ` cost the most: ${formatImpact(worst.impact.value).replace("−", "")} off the mean rating. `,
    others.length > 0 && [
      `Next ${others.length > 1 ? "are" : "is"} `,
      nameSome(others, "damaging "),
      ". ",
    ],
  ];
}

function changingThemes(selected) {
  const trends = findTrends(selected);
  const [rising, falling] = [1, -1].map((sign) => trends.changed(realThemes, sign));
  const worsening = hasTones ? findTrends(selected, COMPLAINTS).changed(realThemes, 1) : [];
  const others = rising.filter((group) => !worsening.includes(group));
  const sentence = (opening, groups) =>
    groups.length > 0 && [opening, nameSome(groups, opening, { countsRest: true }), ". "];
  const sentences = [
    sentence("Complaints are rising about ", worsening),
    sentence("Rising: ", others),
    sentence("Falling: ", falling),
  ].filter(Boolean);
  return sentences.length
    ? sentences
    : trends.filled.length > 1 && "No theme is clearly rising or falling.";
}

export const findings = (selected) =>
  element(
    "p",
    { class: "findings" },
    hasImpacts ? damagingThemes(selected) : largestThemes(selected),
    timeColumns.length > 0 && changingThemes(selected),
  );
