// The orders in which themes can be ranked.

import { chosen } from "../common/state.js";
import { realThemes } from "./groups.js";
import { measure } from "./measures.js";
import { timeColumns } from "./periods.js";
import { hasImpacts, rating } from "./ratings.js";
import { COMPLAINTS, hasTones, PRAISE } from "./tones.js";
import { findTrends } from "./trends.js";

const byMeasure = (name, sign) => (selected, group) => sign * measure(selected, group)[name];

/** Put clear rises first and clear falls last, since a larger change between them may be noise. */
function byChange(selected, group) {
  const change = findTrends(selected).changeOf(group);
  return change ? -change.size - (change.isClear ? Math.sign(change.size) : 0) : Number.NaN;
}

// `getValue(selected, group)` is lowest for the first group, and NaN for one that has no value.
// `labels` describe that order and its reverse.
export const RANKINGS = [
  hasImpacts && {
    key: "impact",
    labels: ["Most damaging", "Least damaging"],
    getValue: (_, { impact }) => impact?.value ?? Number.NaN,
  },
  { key: "share", labels: ["Largest share", "Smallest share"], getValue: byMeasure("share", -1) },
  { key: "size", labels: ["Most texts", "Fewest texts"], getValue: byMeasure("size", -1) },
  timeColumns.length > 0 && {
    key: "change",
    labels: ["Rising most", "Falling most"],
    getValue: byChange,
  },
  rating && {
    key: "rating",
    labels: ["Lowest rating", "Highest rating"],
    getValue: byMeasure("meanRating", 1),
  },
  hasTones && {
    key: COMPLAINTS.key,
    labels: ["Most complaints", "Fewest complaints"],
    getValue: byMeasure(COMPLAINTS.key, -1),
  },
  hasTones && {
    key: PRAISE.key,
    labels: ["Most praise", "Least praise"],
    getValue: byMeasure(PRAISE.key, -1),
  },
  { key: "alphabet", labels: ["Names from A", "Names from Z"], getValue: (_, { name }) => name },
].filter(Boolean);

// The parents can have impacts while the themes have none.
const DEFAULT_KEY = realThemes.some(({ impact }) => impact) ? "impact" : "share";

const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/** Return the one of `RANKINGS` with this key. A key that starts with "-" reverses it. */
export function getRanking(key) {
  const ranking = RANKINGS.find((one) => one.key === key.replace(/^-/, ""));
  if (!ranking) return getRanking(DEFAULT_KEY);
  return { ...ranking, isReversed: key.startsWith("-") };
}

export const chosenRanking = () => getRanking(chosen("rank"));

/** Sort groups. Those without a value come last in both directions. */
export function rankGroups(selected, groups, { getValue, isReversed } = chosenRanking()) {
  const compare = (a, b) => (typeof a === "string" ? compareNames(a, b) : a - b);
  const order = (a, b) =>
    Number.isNaN(a) - Number.isNaN(b) || (isReversed ? compare(b, a) : compare(a, b));
  return groups
    .map((group) => ({ group, value: getValue(selected, group) }))
    .sort((a, b) => order(a.value, b.value) || 0)
    .map(({ group }) => group);
}

/** Drop the groups that a filter has left without any text. */
export const presentGroups = (selected, groups) =>
  groups.filter((group) => selected.isAll || measure(selected, group).share > 0);
