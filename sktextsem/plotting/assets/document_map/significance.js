// The test of whether a theme's share has changed by more than noise. docs/guide/pages.rst
// describes it, and examples/benchmarks/bench_changes.py measures its false alarms and its power.

export const FALSE_DISCOVERY_RATE = 0.05;

const sum = (values) => values.reduce((a, b) => a + b, 0);

/** Compute the logarithm of x!, for any real x >= 0, by Stirling's series. */
function logFactorial(x) {
  if (x < 12) return logFactorial(x + 1) - Math.log(x + 1);
  const series = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5);
  return x * Math.log(x) - x + 0.5 * Math.log(2 * Math.PI * x) + series;
}

const logChoose = (n, k) => logFactorial(n) - logFactorial(k) - logFactorial(Math.max(n - k, 0));

/**
 * Compute the two-sided p-value of Fisher's exact test, as twice the smaller tail. Of `total`
 * texts, `marked` have the theme. Of the `drawn` texts on one side, `observed` have it.
 */
function fisherTest(total, marked, drawn, observed) {
  const isHigh = observed * total >= drawn * marked;
  const [n, count] = isHigh ? [drawn, observed] : [total - drawn, marked - observed];
  const unmarked = total - marked;
  let k = Math.min(count, marked, n);
  let term = Math.exp(logChoose(marked, k) + logChoose(unmarked, n - k) - logChoose(total, n));
  let tail = 0;
  for (; term > 1e-14 * tail; k++) {
    tail += term;
    term *= ((marked - k) * (n - k)) / ((k + 1) * (unmarked - n + k + 1));
  }
  return Math.min(2 * tail, 1);
}

/**
 * Find the two values whose mixture has the same mean, variance and skewness as some shares, from
 * the means of their first three powers. Fisher's test then applies to the number of high values.
 */
function matchTwoValues(first, second, third) {
  const variance = second - first ** 2;
  const offset = (third - 3 * first * variance - first ** 3) / (2 * variance);
  const radius = Math.sqrt(offset ** 2 + variance);
  return variance > 1e-12 ? [first + offset - radius, first + offset + radius] : null;
}

/** Compare the periods from each of `starts` with the earlier ones. */
function compareWindows({ sums, squares, cubes }, totals, starts) {
  const [total, all] = [sum(totals), sum(sums)];
  const values = squares ? matchTwoValues(all / total, squares / total, cubes / total) : [0, 1];
  const nHigh = (part, n) => (part - n * values[0]) / (values[1] - values[0]);
  return starts.map((start) => {
    const [n, recent] = [sum(totals.slice(start)), sum(sums.slice(start))];
    const pValue = values ? fisherTest(total, nHigh(all, total), n, nHigh(recent, n)) : 1;
    return { start, before: (all - recent) / (total - n), after: recent / n, pValue };
  });
}

/** Adjust p-values for the false discovery rate, by the method of Benjamini and Hochberg. */
function adjustPValues(pValues) {
  const descending = [...pValues.keys()].sort((a, b) => pValues[b] - pValues[a]);
  const qValues = [];
  let least = 1;
  for (const [i, position] of descending.entries()) {
    least = Math.min(least, (pValues[position] * pValues.length) / (pValues.length - i));
    qValues[position] = least;
  }
  return qValues;
}

/**
 * List the first periods of the recent windows: the later half of the periods that have texts, the
 * later half of that, and so on down to one period.
 */
export function recentStarts(totals) {
  const filled = [...totals.keys()].filter((period) => totals[period] > 0);
  const starts = [];
  for (let n = filled.length >> 1; n >= 1; n >>= 1) starts.push(filled.at(-n));
  return starts;
}

/**
 * Test some themes for a change. `totals` has the number of texts in each period. Each of `series`
 * has the `sums` of a theme's shares by period and, unless they are all 0 or 1, the overall sums of
 * their `squares` and `cubes`.
 *
 * A theme's p-value is that of its best window, times the number of windows (Bonferroni). The
 * result for a theme is {start, before, after, qValue, isClear}. It describes the best window if
 * the change is clear. Otherwise it describes the first, since the best of some noisy windows
 * exaggerates.
 */
export function testChanges(series, totals, starts) {
  const windows = series.map((one) => compareWindows(one, totals, starts));
  const best = windows.map((own) => own.reduce((a, b) => (b.pValue < a.pValue ? b : a)));
  const qValues = adjustPValues(best.map(({ pValue }) => pValue * starts.length));
  return qValues.map((qValue, i) => {
    const isClear = qValue < FALSE_DISCOVERY_RATE;
    const { start, before, after } = isClear ? best[i] : windows[i][0];
    return { start, before, after, qValue, isClear };
  });
}
