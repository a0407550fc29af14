// Charts over time, and the bars inside tables.

import { element, svgElement } from "../common/dom.js";
import { count, percent, signed, whole } from "../common/format.js";

// A period is sparse if it has fewer texts than this, and than half of the average period. Its
// share is too erratic to set the scale of a chart.
const FEW_TEXTS = 20;

/** List the periods that have texts and are not sparse. */
function densePeriods({ filled, totals }) {
  const mean = totals.reduce((a, b) => a + b, 0) / filled.length;
  const least = Math.min(mean / 2, FEW_TEXTS);
  return filled.filter((period) => totals[period] >= least);
}

/** Make a horizontal bar whose length is `value` on a scale up to `most`. */
export const bar = (value, most, kind = "") =>
  value > 0 && element("span", { class: `meter ${kind}`, style: `--part: ${value / most}` });

/** Write a change in share in percentage points, with an arrow. */
export function changeLabel({ size }) {
  const text = `${size > 0 ? "▲" : "▼"} ${signed(100 * size, 1)} points`;
  return element("span", { class: "points number" }, text);
}

/** Describe a change in words, such as "2.1% before Mar 2024, 7.5% since". */
export const describeChange = ({ periods }, { start, before, after }) =>
  `${percent(before)} before ${periods.names[start]}, ${percent(after)} since`;

/** Draw a small line of a group's share over time, on a scale from zero. */
export function sparkline(trends, group) {
  const dense = densePeriods(trends);
  const [shares, change] = [trends.sharesOf(group), trends.changeOf(group)];
  const top = Math.max(...dense.map((i) => shares[i])) || 1;
  const length = dense.at(-1) - dense[0] || 1;
  const point = (i) => `${(100 * (i - dense[0])) / length},${22 - (20 * shares[i]) / top}`;
  return svgElement(
    "svg",
    {
      class: `sparkline ${change?.isClear ? "clear" : ""}`,
      viewBox: "0 0 100 24",
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": change ? describeChange(trends, change) : "No trend",
    },
    svgElement("polyline", { points: dense.map(point).join(" ") }),
  );
}

/**
 * Draw a bar for each period. `describe(i)` returns the text for the value of bar `i`. With a
 * `change`, lines show the mean before and after it. The `dense` periods set the scale, and the
 * others are pale.
 */
function barChart(
  { names, unit },
  heights,
  describe,
  { change, dense = [...heights.keys()] } = {},
) {
  const peak = dense.reduce((a, b) => (heights[b] > heights[a] ? b : a));
  const top = Math.max(heights[peak], change?.before ?? 0, change?.after ?? 0);
  const y = (height) => 100 - Math.min(Math.max((100 * height) / top, height && 2), 100);
  const start = change?.start ?? names.length;
  const kindOf = (i) => (dense.includes(i) ? (i < start ? "earlier" : "recent") : "sparse");
  const drawn = [...heights.keys()].filter((i) => heights[i] > 0);
  const bars = (kind) => {
    const paths = drawn
      .filter((i) => kindOf(i) === kind)
      .map((i) => `M${i + 0.1} 100h.8V${y(heights[i])}h-.8Z`);
    return svgElement("path", { class: kind, d: paths.join("") });
  };
  const periodLabel = (i) => `${unit === "week" ? "the week of " : ""}${names[i]}: ${describe(i)}`;
  const reading = element("p", { class: "reading note", "aria-live": "polite" });
  let current = peak;
  const showPeriod = (i) => {
    current = Math.min(Math.max(i ?? peak, 0), names.length - 1);
    reading.textContent = `${i === null && top ? "Peak in " : ""}${periodLabel(current)}`;
  };
  const showPeriodAt = ({ clientX, currentTarget }) => {
    // A shorter reading could take a line less, and move the chart away from the pointer.
    reading.style.minHeight = `${reading.getBoundingClientRect().height}px`;
    const { left, width } = currentTarget.getBoundingClientRect();
    showPeriod(Math.floor((names.length * (clientX - left)) / width));
  };
  const steps = { ArrowLeft: -1, ArrowRight: 1 };
  const plot = svgElement(
    "svg",
    {
      viewBox: `0 0 ${names.length} 100`,
      preserveAspectRatio: "none",
      role: "img",
      tabindex: 0,
      "aria-label": `Over time. Peak in ${periodLabel(peak)}. The arrow keys read other periods.`,
      onpointermove: showPeriodAt,
      onpointerdown: showPeriodAt,
      onpointerleave: ({ pointerType }) => pointerType === "mouse" && showPeriod(null),
      onkeydown: ({ key }) => key in steps && showPeriod(current + steps[key]),
    },
    ["earlier", "recent", "sparse"].map(bars),
    change &&
      svgElement("path", {
        class: "mean",
        d: `M0 ${y(change.before)}H${start}M${start} ${y(change.after)}H${names.length}`,
      }),
  );
  showPeriod(null);
  const key = drawn.some((i) => kindOf(i) === "sparse") ? "Pale: few texts" : "";
  const ends = [names[0], key, names.at(-1)].map((text) => element("span", {}, text));
  return element(
    "div",
    { class: "trend" },
    reading,
    plot,
    element("p", { class: "ends note" }, ends),
  );
}

/** Chart the number of texts in each period. */
export const countChart = (periods, counts) =>
  barChart(periods, counts, (i) => count(counts[i], "text"));

/** Chart a group's share of each period's texts. */
export function shareChart(trends, group) {
  const { periods, totals, isProportion } = trends;
  const [sums, shares, change] = [
    trends.sumsOf(group),
    trends.sharesOf(group),
    trends.changeOf(group),
  ];
  const describe = (i) => {
    if (!totals[i]) return "no texts";
    // A topic's share is a mean proportion, so there is no count of texts to show.
    const part = isProportion ? "" : `${whole(sums[i])} of `;
    return `${percent(shares[i])} (${part}${count(totals[i], "text")})`;
  };
  return barChart(periods, shares, describe, {
    change: change?.isClear ? change : null,
    dense: densePeriods(trends),
  });
}
