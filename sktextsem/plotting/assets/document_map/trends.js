// Each theme's share by period in a selection, as in Python's `topic_prevalence`, and its change.

import { chosen } from "../common/state.js";
import { countByCode } from "../common/store.js";
import { parents, realThemes } from "./groups.js";
import { chosenPeriods } from "./periods.js";
import { recentStarts, testChanges } from "./significance.js";
import { proportions, sumProportions, tabulate } from "./tabulate.js";

class Trends {
  constructor(rows, periods, tone) {
    const { codes, names } = periods;
    const options = { codes, nCodes: names.length + 1, tone };
    // The last code is for the rows without a date.
    const dated = (sums) => sums.subarray(0, names.length);
    const isProportion = Boolean(proportions) && !tone;
    const sumsOf = (isProportion ? sumProportions : tabulate)(rows, options);
    const totals = dated(countByCode(rows, codes, options.nCodes));
    const filled = [...totals.keys()].filter((period) => totals[period] > 0);
    Object.assign(this, { periods, totals, filled, isProportion });
    this.sumsOf = (group) => dated(sumsOf(group));
    // A topic's sum of proportions is not a number of texts, so count those on first use.
    let countsOf = isProportion ? null : sumsOf;
    this.countsOf = (group) => {
      countsOf ??= tabulate(rows, options);
      return dated(countsOf(group));
    };

    this.since = filled.slice(1).find((period) => names[period] === chosen("since"));
    const starts = this.since ? [this.since] : recentStarts(totals);
    const datedRows = isProportion && rows.filter((row) => codes[row] < names.length);
    const [squares, cubes] = [2, 3].map(
      (power) => datedRows && sumProportions(datedRows, { power }),
    );
    const seriesOf = (group) => ({
      sums: this.sumsOf(group),
      ...(isProportion && { squares: squares(group)[0], cubes: cubes(group)[0] }),
    });
    this.changes = new Map();
    for (const level of starts.length ? [realThemes, parents] : []) {
      const groups = level.filter((group) => this.sumsOf(group).some(Boolean));
      testChanges(groups.map(seriesOf), totals, starts).forEach((change, i) => {
        this.changes.set(groups[i], { ...change, size: change.after - change.before });
      });
    }
  }

  /** Return a group's share in each period. It is NaN for a period without texts. */
  sharesOf(group) {
    return this.sumsOf(group).map((sum, period) => sum / this.totals[period]);
  }

  /** Return a group's result from `testChanges`, with its `size`, or undefined if it has none. */
  changeOf(group) {
    return this.changes.get(group);
  }

  /** List the groups that clearly rose, for the `sign` 1, or fell, for -1. The largest is first. */
  changed(groups, sign) {
    const size = (group) => sign * this.changeOf(group).size;
    const clear = groups.filter((group) => this.changeOf(group)?.isClear && size(group) > 0);
    return clear.sort((a, b) => size(b) - size(a));
  }
}

/** Return the trends of a selection. With a `tone`, only passages of that tone count. */
export function findTrends(selected, { tone = 0, periods = chosenPeriods(selected) } = {}) {
  const key = JSON.stringify([periods.column.name, periods.unit, chosen("since"), tone]);
  return selected.cached(key, () => new Trends(selected.answered, periods, tone));
}
