// The view of one theme or parent: its numbers, quotations, trend and breakdowns. Its texts are
// listed beside it by `texts.js`.

import { button, element, isolated, note } from "../common/dom.js";
import { count, percent, whole } from "../common/format.js";
import { listLimit } from "../common/list_limit.js";
import { jumpTo } from "../common/navigation.js";
import { choose } from "../common/state.js";
import { documents } from "../common/store.js";
import { breakdowns } from "./breakdown.js";
import { changeLabel, describeChange, shareChart } from "./charts.js";
import { chosenGroups, NO_GROUP, parents } from "./groups.js";
import { measure } from "./measures.js";
import { chosenPeriods, periodsOf, timeColumns } from "./periods.js";
import { findQuotations, quotation } from "./quotations.js";
import { presentGroups, rankGroups } from "./ranking.js";
import { formatImpact, formatRating, hasClearImpact, meanRating, rating } from "./ratings.js";
import { everything } from "./selection.js";
import { groupLink, themeTable, wordList } from "./theme_table.js";
import { COMPLAINTS, hasTones, TONES } from "./tones.js";
import { findTrends } from "./trends.js";

const FIRST_MEMBERS = 10;
const N_QUOTATIONS = 3;
const QUOTATION_LENGTH = 300;

const section = (heading, ...children) =>
  element("section", { class: "part" }, element("h3", {}, heading), children);

export function keyFigures(selected, group) {
  const measures = measure(selected, group);
  const figure = (key, label, number, remark) =>
    element(
      "div",
      { class: key },
      element("dt", {}, label),
      element("dd", { class: "value" }, number),
      remark && element("dd", { class: "note" }, remark),
    );
  const overall = (key) =>
    !selected.isAll && `all texts: ${percent(measure(everything, group)[key])}`;
  const { impact } = group;
  const interval =
    impact && `95% interval ${formatImpact(impact.lower)} to ${formatImpact(impact.upper)}`;
  return element(
    "dl",
    { class: "figures" },
    figure("share", "Share", percent(measures.share), overall("share")),
    figure("size", "Texts", whole(measures.size), `of ${whole(selected.answered.length)}`),
    TONES.map(({ key, label }) =>
      figure(key, label, percent(measures[key]), overall(key) || "of all texts"),
    ),
    rating &&
      figure(
        "rating",
        "Mean rating",
        formatRating(measures.meanRating),
        `overall ${formatRating(meanRating(selected))}`,
      ),
    impact &&
      figure(
        "impact",
        selected.isAll ? "Impact" : "Impact (all texts)",
        formatImpact(impact.value),
        hasClearImpact(group) ? interval : `${interval}, could be noise`,
      ),
  );
}

/** List a group's quotations: its complaints and its praise, or else typical ones. */
export function quotationLists(selected, group) {
  const item = (found) => {
    const onclick = () => choose({ doc: documents.position[found.row] });
    const source = button(`source ${found.passage}`, { class: "link note", onclick }, "Source");
    return element("li", {}, quotation(found, QUOTATION_LENGTH), " ", source);
  };
  const lists = (kinds) =>
    kinds.flatMap(({ tone, key, label }) => {
      const items = findQuotations(selected, group, tone, N_QUOTATIONS).map(item);
      return items.length ? section(label, element("ul", { class: key }, items)) : [];
    });
  const byTone = lists(TONES);
  const shown = byTone.length
    ? byTone
    : lists([{ tone: 0, key: "neutral", label: "Typical examples" }]);
  return shown.length > 0 && element("div", { class: "quotations" }, shown);
}

function trendSection(selected, group, heading, options) {
  const trends = findTrends(selected, options);
  const change = trends.changeOf(group);
  if (!change) return null;
  const verdict = change.isClear ? changeLabel(change) : "No clear change";
  const comparison = element(
    "p",
    { class: "comparison" },
    verdict,
    `: ${describeChange(trends, change)}`,
  );
  return section(heading, comparison, shareChart(trends, group));
}

/** Chart a group's share by each column of dates, and its complaints by the chosen one. */
export function trendSections(selected, group) {
  if (!timeColumns.length) return null;
  const main = chosenPeriods(selected);
  const heading = (what, { column, unit }) => [
    `${what} in each ${unit}`,
    timeColumns.length > 1 && [", by ", isolated(column.name)],
  ];
  const others = timeColumns
    .filter((column) => column !== main.column)
    .map((column) => periodsOf(selected, column));
  return element(
    "div",
    { class: "trends" },
    trendSection(selected, group, heading("Share", main), {}),
    hasTones && trendSection(selected, group, heading(COMPLAINTS.label, main), COMPLAINTS),
    others.map((periods) => trendSection(selected, group, heading("Share", periods), { periods })),
  );
}

function memberSection(selected, parent) {
  const members = rankGroups(selected, presentGroups(selected, parent.members));
  const { limit, moreButton } = listLimit("members", FIRST_MEMBERS);
  const table = themeTable(selected, members.slice(0, limit));
  return members.length > 0 && section("Its themes", table, moreButton(members.length - limit));
}

/** Make everything that follows a group's heading. */
export function themeDetails(selected, group) {
  if (group.isBlank) return note("These texts say nothing, so they are left out of every share.");
  const tables = group.isRest || !selected.answered.length ? [] : breakdowns(selected, group);
  return [
    keyFigures(selected, group),
    quotationLists(selected, group),
    trendSections(selected, group),
    group.level === "parent" && memberSection(selected, group),
    tables.length > 0 &&
      section(
        "Where it comes up",
        note("The theme's share of the texts that have each value."),
        element("div", { class: "breakdowns" }, tables),
      ),
  ];
}

export function themeView(selected) {
  const [group] = chosenGroups();
  const parent = parents[group.parent];
  const link = (label, onclick) => button(label, { class: "link", onclick }, label);
  const { size } = measure(selected, group);
  return [
    element(
      "nav",
      { class: "trail bar", "aria-label": "Related views" },
      link("‹ All themes", () => choose(NO_GROUP)),
      parent && element("span", {}, "Part of ", groupLink(parent)),
      element("span", { class: "grow" }),
      link(`Read ${count(size, "text")}`, () => jumpTo("texts")),
      !group.isBlank && link("Show on the map", () => choose({ view: "map" })),
      link("Print", () => print()),
    ),
    element("h2", { class: "theme-name" }, isolated(group.name)),
    wordList(group),
    themeDetails(selected, group),
  ];
}
