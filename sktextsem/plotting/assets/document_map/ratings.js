// The ratings, and how they and the impacts are written. Impacts come from Python's `topic_impact`,
// and cover all the texts whatever the filters.

import { content } from "../common/content.js";
import { signed } from "../common/format.js";
import { allGroups } from "./groups.js";
import { FALSE_DISCOVERY_RATE } from "./significance.js";

export const { rating } = content;

/** Each row's rating or 0, and 1 for a row that has a rating. A mean is the ratio of their sums. */
export const ratingWeights = rating && [
  Float64Array.from(rating.values, (value) => value ?? 0),
  Float64Array.from(rating.values, (value) => value !== null),
];

/** Return the mean rating of the texts in a selection that say something, or NaN. */
export const meanRating = (selected) =>
  selected.cached("mean rating", () => {
    const [values, isRated] = ratingWeights;
    let [sum, n] = [0, 0];
    for (const row of selected.answered) {
      sum += values[row];
      n += isRated[row];
    }
    return sum / n;
  });

export const formatRating = (mean) => (Number.isNaN(mean) ? "–" : mean.toFixed(2));

export const hasImpacts = allGroups.some(({ impact }) => impact);

/** The largest impact of either sign, which sets the scale of their bars and their precision. */
export const largestImpact = (groups) =>
  Math.max(0, ...groups.map(({ impact }) => Math.abs(impact?.value ?? 0)));

const IMPACT_DIGITS = Math.min(
  Math.max(Math.ceil(1.5 - Math.log10(largestImpact(allGroups) || 1)), 1),
  5,
);

export const formatImpact = (value) => signed(value, IMPACT_DIGITS);

/** Check whether a group's impact is beyond noise. */
export const hasClearImpact = ({ impact }) => (impact?.qValue ?? 1) < FALSE_DISCOVERY_RATE;
