// The printed version: a summary of one page, followed by the detail. From a theme's own view, it
// is that theme and its texts.

import { element, isolated, note } from "../common/dom.js";
import { count, whole } from "../common/format.js";
import { printedChanges } from "./changes_view.js";
import { findings } from "./findings.js";
import { chosenGroups, realThemes } from "./groups.js";
import { isComparing, mapCaption, mapNote, scatters } from "./map_view.js";
import { chosenOrder, sortedRows } from "./order.js";
import { listGroups } from "./overview.js";
import { timeColumns } from "./periods.js";
import { chosenRanking, presentGroups, rankGroups } from "./ranking.js";
import { baseSelection, selection } from "./selection.js";
import { describeSelection } from "./status.js";
import { entryMaker } from "./texts.js";
import { description, tableNotes, themeTable, wordList } from "./theme_table.js";
import { keyFigures, quotationLists, themeDetails, trendSections } from "./theme_view.js";
import { chosenView } from "./views.js";

// The summary lists up to `MAX_SUMMARIZED` themes. Heights are estimated in lines of a theme's name,
// of which `SUMMARY_LINES` fit on A4 and on Letter beside the headings.
const MAX_SUMMARIZED = 10;
const SUMMARY_LINES = 41;
// The characters in a line of each part of the summary, and that line's height.
const LINE_SIZES = {
  findings: [60, 1.3],
  name: [20, 1],
  small: [120, 0.8],
};
const [ROW_PADDING, NOTE_PADDING] = [0.9, 0.2];
// A list of up to `MAX_PRINTED` texts is printed in full. Of a longer one, and under a theme's own
// view, only the first `N_PRINTED_IF_MORE` are printed.
const MAX_PRINTED = 500;
const N_PRINTED_IF_MORE = 30;

const heading = (...text) => element("h2", {}, text);

const conditionList = ({ conditions }) =>
  conditions.length > 0 &&
  element(
    "p",
    {},
    conditions.map(({ label }, i) => [i > 0 && "; ", isolated(label)]),
  );

const scope = (selected) =>
  element(
    "div",
    { class: "scope" },
    element("p", {}, describeSelection(selected)),
    conditionList(selected),
  );

function estimateHeight(text, part) {
  const [width, height] = LINE_SIZES[part];
  return height * Math.ceil(text.length / width);
}

/** Take as many of the `ranked` themes as fit on the first page. */
function leadingThemes(selected, ranked) {
  let used = estimateHeight(findings(selected).textContent, "findings");
  for (const { textContent } of [...scope(selected).children, ...tableNotes(selected).children]) {
    used += estimateHeight(textContent, "small") + NOTE_PADDING;
  }
  return ranked.slice(0, MAX_SUMMARIZED).filter((group, i) => {
    const quoted = description(selected, group).textContent ?? "";
    used += estimateHeight(group.name, "name") + estimateHeight(quoted, "small") + ROW_PADDING;
    return i === 0 || used <= SUMMARY_LINES;
  });
}

function summary(selected, leading, nThemes) {
  const { labels, isReversed } = chosenRanking();
  const order = labels[Number(isReversed)].toLowerCase();
  const extent =
    leading.length < nThemes ? `${leading.length} of ${count(nThemes, "theme")}` : "Themes";
  return element(
    "section",
    { class: "summary" },
    scope(selected),
    findings(selected),
    heading(`${extent}: ${order} first`),
    themeTable(selected, leading),
    tableNotes(selected),
  );
}

const briefTheme = (selected, group) =>
  element(
    "section",
    { class: "brief" },
    heading(isolated(group.name)),
    wordList(group),
    keyFigures(selected, group),
    quotationLists(selected, group),
    trendSections(selected, group),
  );

function maps() {
  const figure = ({ layout }, canvas) =>
    element("figure", {}, isComparing() && mapCaption(layout), canvas);
  return element(
    "figure",
    { class: "printed-map" },
    heading("Map"),
    isComparing()
      ? element(
          "div",
          { class: "thirds" },
          scatters.map((one) => figure(one, one.renderStatic(330, 330))),
        )
      : scatters.at(-1).renderStatic(720, 560),
    note(mapNote()),
  );
}

function textList(selected, maxPrinted) {
  const rows = sortedRows(selected);
  const printed = [...rows.slice(0, rows.length > maxPrinted ? N_PRINTED_IF_MORE : rows.length)];
  const extent =
    printed.length < rows.length
      ? `The first ${printed.length} of ${whole(rows.length)}; the CSV has them all.`
      : `All ${count(rows.length, "text")}.`;
  return [
    heading("Texts"),
    conditionList(selected),
    note(`${extent} ${chosenOrder().label}.`),
    element("ol", {}, printed.map(entryMaker({ isPrinted: true }))),
  ];
}

export function makePrintout() {
  const [base, selected, view] = [baseSelection(), selection(), chosenView()];
  if (view === "theme") {
    const [group] = chosenGroups();
    const title = element("h2", { class: "theme-name" }, isolated(group.name));
    return [
      scope(base),
      title,
      wordList(group),
      themeDetails(base, group),
      textList(selected, N_PRINTED_IF_MORE),
    ];
  }
  const ranked = rankGroups(base, presentGroups(base, realThemes));
  const leading = leadingThemes(base, ranked);
  return [
    summary(base, leading, ranked.length),
    timeColumns.length > 0 && printedChanges(base),
    leading.map((group) => briefTheme(base, group)),
    ranked.length > leading.length && [
      heading("All themes"),
      themeTable(base, listGroups(base), { withQuotations: false }),
    ],
    maps(),
    ["map", "texts"].includes(view) && textList(selected, MAX_PRINTED),
  ];
}
