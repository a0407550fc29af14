// The view of what changed: the rising and falling themes, and then the others.

import { element, menu, note } from "../common/dom.js";
import { count, whole } from "../common/format.js";
import { listLimit } from "../common/list_limit.js";
import { choose, chosen } from "../common/state.js";
import { changeLabel, countChart, describeChange, shareChart } from "./charts.js";
import { groupingSwitch, isGrouped, parents, realThemes } from "./groups.js";
import { timeColumns } from "./periods.js";
import { getRanking, rankGroups } from "./ranking.js";
import { tabulate } from "./tabulate.js";
import { groupLink } from "./theme_table.js";
import { TONES } from "./tones.js";
import { findTrends } from "./trends.js";

const FIRST_CARDS = 12;

const MEASURES = [
  { key: "", label: "Share of texts" },
  ...TONES.map(({ key, tone, label }) => ({ key, tone, label: `${label}, share of texts` })),
  { key: "count", label: "Number of texts" },
];

const chosenMeasure = () => MEASURES.find(({ key }) => key === chosen("measure")) ?? MEASURES[0];

function menus({ periods, filled, since }) {
  const { column, unit, units, names } = periods;
  const plain = (values) => values.map((value) => [value, value]);
  const starts = plain(filled.slice(1).map((period) => names[period])).reverse();
  const measures = MEASURES.map(({ key, label }) => [key, label]);
  return element(
    "div",
    { class: "options bar" },
    menu("Show", measures, chosenMeasure().key, (measure) => choose({ measure })),
    timeColumns.length > 1 &&
      menu("Date", plain(timeColumns.map(({ name }) => name)), column.name, (time) =>
        choose({ time, unit: "", since: "" }),
      ),
    units.length > 1 && menu("By", plain(units), unit, (name) => choose({ unit: name, since: "" })),
    // Fix the unit too, since a filter could change it, and the date is the name of a period.
    menu("Change since", [["", "any recent date"], ...starts], names[since] ?? "", (name) =>
      choose({ since: name, unit }),
    ),
    groupingSwitch(),
  );
}

/** Make a card with a group's change and a chart, by default of its share. */
export function changeCard(trends, group, chart = shareChart(trends, group)) {
  const change = trends.changeOf(group);
  return element(
    "figure",
    { class: "card", "data-id": group.key },
    element("h3", {}, groupLink(group), change.isClear && changeLabel(change)),
    element("p", { class: "comparison" }, describeChange(trends, change)),
    chart,
  );
}

export const cardSection = (id, heading, cards) =>
  cards.length > 0 &&
  element(
    "section",
    { class: id },
    element("h2", {}, heading),
    element("div", { class: "cards" }, cards),
  );

function methodNote(selected, { periods, totals, since }) {
  const nUndated = selected.answered.length - totals.reduce((a, b) => a + b, 0);
  const comparison = since
    ? `The texts since ${periods.names[since]} are compared with the earlier ones.`
    : "The later half of the periods, and shorter runs up to the last one, are each compared with " +
      "all the periods before them.";
  return note(
    `${comparison} A theme is listed as rising or falling only if its change in share is beyond ` +
      "noise, allowing for the number of themes. Each chart has its own scale. ",
    nUndated > 0 && `This leaves out ${count(nUndated, "text")} without a usable date.`,
  );
}

export function changesView(selected) {
  const { key, tone } = chosenMeasure();
  const trends = findTrends(selected, { tone });
  const { periods, totals } = trends;
  if (trends.filled.length < 2) {
    return [
      menus(trends),
      element("p", { class: "empty" }, "These texts cover fewer than two periods."),
    ];
  }
  const groups = (isGrouped() ? parents : realThemes).filter((group) => trends.changeOf(group));
  const [rising, falling] = [1, -1].map((sign) => trends.changed(groups, sign));
  const steady = groups.filter((group) => !trends.changeOf(group).isClear);
  const countsOf =
    key === "count" &&
    tabulate(selected.answered, { codes: periods.codes, nCodes: totals.length + 1 });
  const card = (group) =>
    changeCard(
      trends,
      group,
      countsOf ? countChart(periods, countsOf(group).subarray(0, -1)) : undefined,
    );
  const { limit, moreButton } = listLimit("cards", FIRST_CARDS);
  const nLeft = [rising, falling, steady].reduce(
    (n, { length }) => n + Math.max(length - limit, 0),
    0,
  );
  const section = (id, heading, listed) =>
    cardSection(id, heading, listed.slice(0, limit).map(card));
  const summary =
    rising.length + falling.length
      ? `Of ${count(groups.length, isGrouped() ? "parent" : "theme")}, ${whole(rising.length)} ` +
        `rose and ${whole(falling.length)} fell by more than noise.`
      : "No theme rose or fell by more than noise.";
  const volume = element("figure", { class: "card" }, countChart(periods, totals));
  return [
    element("p", { class: "findings" }, summary),
    menus(trends),
    section("rising", "Rising", rising),
    section("falling", "Falling", falling),
    section("steady", "No clear change", rankGroups(selected, steady, getRanking("share"))),
    moreButton(nLeft),
    cardSection("volume", `Number of texts in each ${periods.unit}`, [volume]),
    element("div", { class: "notes" }, methodNote(selected, trends)),
  ];
}
