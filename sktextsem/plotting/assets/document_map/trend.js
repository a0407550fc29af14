// Bar charts of themes over time.

import { chosen } from "../common/address.js";
import { content } from "../common/content.js";
import { element, svgElement } from "../common/dom.js";
import { percent, whole } from "../common/format.js";
import { countByCode, themes } from "../common/store.js";
import { tabulateGroups } from "./groups.js";
import { chosenTime } from "./periods.js";
import { nonBlankRows, sumByGroup } from "./shares.js";

/** Draw a bar for each period. `describe(i)` returns the text for the value of bar `i`. */
function chart(names, heights, describe, color) {
  const peak = heights.indexOf(Math.max(...heights));
  const barHeight = (height) => (height ? Math.max((100 * height) / heights[peak], 3) : 0);
  const bars = heights.map((height, i) => `M${i + 0.08} 100h.84v${-barHeight(height)}h-.84Z`);
  const periodLabel = (i) => `${names[i]}: ${describe(i)}`;
  const caption = element("p", { class: "reading note" });
  let current = peak;
  const showPeriod = (i) => {
    current = Math.min(Math.max(i ?? peak, 0), names.length - 1);
    caption.textContent = `${i === null && heights[peak] ? "Peak in " : ""}${periodLabel(current)}`;
  };
  const showPeriodAt = ({ clientX, currentTarget }) => {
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
    svgElement("path", { d: bars.join(""), fill: color }),
  );
  showPeriod(null);
  const ends = [names[0], names.at(-1)].map((name) => element("span", {}, name));
  return element("div", { class: "trend" }, caption, plot, element("p", { class: "note" }, ends));
}

/**
 * Return a function that draws the chart of one of `groups`. It counts the documents that meet
 * every condition except the choice of themes. The denominator of a share is the number of
 * non-blank documents in the period that pass the metadata filters.
 */
export function trendCharts(selected, groups) {
  const { names, codes } = chosenTime();
  const { candidates } = selected;
  const stride = names.length + 1;
  const filtered = selected.rowsMatching(({ kind }) => kind === "filter");
  const totals = countByCode(nonBlankRows(filtered), codes, stride);
  const sumsOf = sumByGroup(candidates, groups, codes, stride);
  const countsOf = tabulateGroups(candidates, groups, codes, stride);
  return (group) => {
    const { members, isBlank, color = "#596372" } = group;
    const counts = [...countsOf(group).subarray(0, names.length)];
    const isEverything = members.length === themes.length && candidates.length === filtered.length;
    if (chosen("measure") === "count" || isBlank || isEverything) {
      return chart(names, counts, (i) => whole(counts[i]), color);
    }
    const sums = sumsOf(group);
    const shares = names.map((_, i) => sums[i] / (totals[i] || 1));
    const describe = (i) => {
      if (!totals[i]) return "0";
      const [share, total] = [percent(shares[i]), whole(totals[i])];
      // A topic's share is a mean proportion, so there is no count of documents to show.
      if (content.proportions) return `${share} of ${total}`;
      return `${whole(sums[i])} of ${total} (${share})`;
    };
    return chart(names, shares, describe, color);
  };
}
