// The course of some documents over time, as bars.

import { chosen } from "../common/address.js";
import { element, shape } from "../common/dom.js";
import { percent, whole } from "../common/format.js";
import { documents, tally, themes } from "../common/store.js";
import { chosenTime } from "./periods.js";

function chart(names, counts, totals, color, isShare) {
  const heights = names.map((_, i) => (isShare ? counts[i] / (totals[i] || 1) : counts[i]));
  const peak = heights.indexOf(Math.max(...heights));
  const tall = (height) => (height ? Math.max((100 * height) / heights[peak], 3) : 0);
  const bars = heights.map((height, i) => `M${i + 0.08} 100h.84v${-tall(height)}h-.84Z`);
  const reading = (i) =>
    `${names[i]}: ${whole(counts[i])}` +
    (isShare && totals[i] ? ` of ${whole(totals[i])} (${percent(heights[i])})` : "");
  const caption = element("p", { class: "reading note" });
  let pointed = peak;
  const point = (i) => {
    pointed = Math.min(Math.max(i ?? peak, 0), names.length - 1);
    caption.textContent = `${i === null && counts[peak] ? "Peak in " : ""}${reading(pointed)}`;
  };
  const pointAt = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    point(Math.floor((names.length * (clientX - left)) / width));
  };
  const steps = { ArrowLeft: -1, ArrowRight: 1 };
  const plot = shape(
    "svg",
    {
      viewBox: `0 0 ${names.length} 100`,
      preserveAspectRatio: "none",
      role: "img",
      tabindex: 0,
      "aria-label": `Over time. Peak in ${reading(peak)}. The arrow keys read other periods.`,
      onpointermove: pointAt,
      onpointerdown: pointAt,
      onpointerleave: ({ pointerType }) => pointerType === "mouse" && point(null),
      onkeydown: ({ key }) => key in steps && point(pointed + steps[key]),
    },
    shape("path", { d: bars.join(""), fill: color }),
  );
  point(null);
  const ends = [names[0], names.at(-1)].map((name) => element("span", {}, name));
  return element("div", { class: "course" }, caption, plot, element("p", { class: "note" }, ends));
}

/**
 * Count some rows by theme and period, and give a function that charts any themes together. A
 * share is of the period's documents that pass the filters.
 */
export function coursesOf(rows, selected) {
  const { names, codes } = chosenTime();
  const stride = names.length + 1;
  const filtered = selected.rowsUnder(({ kind }) => kind === "filter");
  const totals = tally(filtered, codes, stride);
  const table = new Int32Array(themes.length * stride);
  for (const row of rows) table[documents.theme[row] * stride + codes[row]] += 1;
  return ({ members, color = "#596372" }) => {
    const counts = names.map((_, i) =>
      members.reduce((sum, { index }) => sum + table[index * stride + i], 0),
    );
    const isEverything = counts.every((n, i) => n === totals[i]);
    return chart(names, counts, totals, color, chosen("measure") !== "count" && !isEverything);
  };
}
