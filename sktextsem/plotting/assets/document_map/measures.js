// The numbers of each theme and parent in a selection, as `summarize` and `topic_impact` in Python
// define them.

import { allGroups } from "./groups.js";
import { rating, ratingWeights } from "./ratings.js";
import { proportions, sumProportions, tabulate } from "./tabulate.js";
import { TONES } from "./tones.js";

function computeMeasures({ rows, answered }) {
  const sizes = tabulate(rows);
  const topicSums = proportions && sumProportions(answered);
  const toneCounts = TONES.map(({ key, tone }) => [key, tabulate(answered, { tone })]);
  const ratingSums = rating && ratingWeights.map((weights) => tabulate(answered, { weights }));
  return allGroups.map((group) => {
    const shareOf = (sums) => sums(group)[0] / (answered.length || 1);
    return {
      size: sizes(group)[0],
      share: shareOf((!group.isRest && topicSums) || sizes),
      meanRating: rating ? ratingSums[0](group)[0] / ratingSums[1](group)[0] : Number.NaN,
      ...Object.fromEntries(toneCounts.map(([key, counts]) => [key, shareOf(counts)])),
    };
  });
}

/** Return a group's `size`, `share` and `meanRating`, and with tones `negative` and `positive`. */
export const measure = (selected, group) =>
  selected.cached("measures", () => computeMeasures(selected))[group.index];
