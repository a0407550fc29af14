// The view of what changed: the rising and falling themes, and then the others.

import { element, menu, note } from "../common/dom.js";
import { count, whole } from "../common/format.js";
import { listLimit } from "../common/list_limit.js";
import { choose, chosen } from "../common/state.js";
import { changeLabel, countChart, describeChange, shareChart } from "./charts.js";
import { groupingSwitch, isGrouped, parents, realThemes } from "./groups.js";
import { timeColumns } from "./periods.js";
import { getRanking, rankGroups } from "./ranking.js";
import { groupLink } from "./theme_table.js";
import { COMPLAINTS, hasTones, TONES } from "./tones.js";
import { findTrends } from "./trends.js";

const FIRST_CARDS = 8;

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

/** Make a card with a group's change and a chart. `place` tells apart a group's several cards. */
function changeCard(trends, group, place, chart = shareChart(trends, group)) {
  const change = trends.changeOf(group);
  return element(
    "figure",
    { class: "card", "data-id": group.key },
    element("h3", {}, groupLink(group, place), change.isClear && changeLabel(change)),
    element("p", { class: "comparison" }, describeChange(trends, change)),
    chart,
  );
}

const cardSection = (id, heading, cards, footer = null) =>
  cards.length > 0 &&
  element(
    "section",
    { class: id },
    element("h2", {}, heading),
    element("div", { class: "cards" }, cards),
    footer,
  );

/**
 * List the sections of clear changes, each with its `id`, `heading`, `trends` and `groups`. Unless
 * a `tone` is chosen, rising complaints come first: they can rise while a theme's share does not.
 */
function clearChanges(selected, groups, tone = 0) {
  const section = (id, heading, trends, sign) => ({
    id,
    heading,
    trends,
    groups: trends.changed(groups, sign),
  });
  const trends = findTrends(selected, { tone });
  const complaints = hasTones && !tone && findTrends(selected, COMPLAINTS);
  return [
    complaints && section("worsening", "Rising complaints", complaints, 1),
    section("rising", "Rising", trends, 1),
    section("falling", "Falling", trends, -1),
  ].filter(Boolean);
}

/** Make a card for every clear change of a theme, for printing. */
export const printedChanges = (selected) =>
  clearChanges(selected, realThemes).map(({ id, heading, trends, groups }) =>
    cardSection(
      id,
      heading,
      groups.map((group) => changeCard(trends, group, `${id} `)),
    ),
  );

function summary(sections, nGroups) {
  const sizes = Object.fromEntries(sections.map(({ id, groups }) => [id, groups.length]));
  const noun = isGrouped() ? "parent" : "theme";
  return element(
    "p",
    { class: "findings" },
    sizes.worsening > 0 && `Complaints rose for ${count(sizes.worsening, noun)}. `,
    sizes.rising + sizes.falling
      ? `Of ${count(nGroups, noun)}, ${whole(sizes.rising)} rose and ${whole(sizes.falling)} ` +
          "fell in share by more than noise."
      : `No ${noun} rose or fell in share by more than noise.`,
  );
}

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
  const changed = clearChanges(selected, groups, tone);
  const others = groups.filter((group) => !trends.changeOf(group).isClear);
  const steady = {
    id: "steady",
    heading: "No clear change",
    trends,
    groups: rankGroups(selected, others, getRanking("share")),
  };
  const section = ({ id, heading, trends, groups }) => {
    const { limit, moreButton } = listLimit(id, FIRST_CARDS);
    const chart = (group) =>
      key === "count" ? countChart(periods, trends.countsOf(group)) : shareChart(trends, group);
    const cards = groups
      .slice(0, limit)
      .map((group) => changeCard(trends, group, `${id} `, chart(group)));
    return cardSection(id, heading, cards, moreButton(groups.length - limit));
  };
  const volume = element("figure", { class: "card" }, countChart(periods, totals));
  return [
    summary(changed, groups.length),
    menus(trends),
    [...changed, steady].map(section),
    cardSection("volume", `Number of texts in each ${periods.unit}`, [volume]),
    element("div", { class: "notes" }, methodNote(selected, trends)),
  ];
}
