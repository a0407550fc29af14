// The table of themes: a row for each, with its name, a quotation and its numbers.

import { button, element, isolated, note } from "../common/dom.js";
import { count, percent, whole } from "../common/format.js";
import { choose } from "../common/state.js";
import { documents } from "../common/store.js";
import { bar, changeLabel, sparkline } from "./charts.js";
import { realThemes } from "./groups.js";
import { measure } from "./measures.js";
import { chosenPeriods, timeColumns } from "./periods.js";
import { findQuotations, quotation } from "./quotations.js";
import { chosenRanking } from "./ranking.js";
import {
  formatImpact,
  formatRating,
  hasClearImpact,
  hasImpacts,
  largestImpact,
  rating,
} from "./ratings.js";
import { everything } from "./selection.js";
import { proportions } from "./tabulate.js";
import { COMPLAINTS, TONES } from "./tones.js";
import { findTrends } from "./trends.js";
import { openGroup } from "./views.js";

const QUOTATION_LENGTH = 200;

const value = (text) => element("span", { class: "value number" }, text);

export const groupLink = (group, place = "") =>
  button(
    `${place}${group.level} ${group.key}`,
    { class: "name", onclick: () => openGroup(group) },
    isolated(group.name),
  );

export const wordList = ({ words }) =>
  words.length > 0 && element("p", { class: "words note", dir: "auto" }, words.join(", "));

/** Find a quotation that suits the ranking, such as a complaint for a damaging theme. */
export function leadingQuotation(selected, group) {
  const { key } = chosenRanking();
  const isDamaging = ["impact", "rating"].includes(key) && group.impact?.value < 0;
  const tone = (isDamaging ? COMPLAINTS : TONES.find((one) => one.key === key))?.tone ?? 0;
  return findQuotations(selected, group, tone, 1)[0] ?? findQuotations(selected, group, 0, 1)[0];
}

function shareCell(group, { selected, most }) {
  const { share } = measure(selected, group);
  const overall = !selected.isAll && `all texts: ${percent(measure(everything, group).share)}`;
  return [
    value(percent(share)),
    bar(share, most.share),
    overall && element("span", { class: "overall note" }, overall),
  ];
}

function trendCell(group, { selected }) {
  const trends = findTrends(selected);
  const change = trends.changeOf(group);
  return [sparkline(trends, group), change?.isClear && changeLabel(change)];
}

function impactCell(group, { most }) {
  if (!group.impact) return value("–");
  const { value: impact } = group.impact;
  const isClear = hasClearImpact(group);
  const number = element(
    "span",
    { class: `value number ${isClear ? "clear" : ""}` },
    formatImpact(impact),
  );
  return [number, bar(-impact, most.impact, isClear ? "negative" : "faint")];
}

const toneColumn = ({ key, label }) => ({
  key,
  label,
  cell(group, { selected, most }) {
    const share = measure(selected, group)[key];
    return [value(percent(share)), bar(share, most.tone, key)];
  },
});

// Each `key` is also that of a ranking.
const COLUMNS = [
  { key: "share", label: "Share", cell: shareCell },
  {
    key: "size",
    label: "Texts",
    cell: (group, { selected }) => value(whole(measure(selected, group).size)),
  },
  timeColumns.length > 0 && { key: "change", label: "Trend", cell: trendCell },
  rating && {
    key: "rating",
    label: "Mean rating",
    cell: (group, { selected }) => value(formatRating(measure(selected, group).meanRating)),
  },
  ...TONES.map(toneColumn),
  hasImpacts && { key: "impact", label: "Impact on rating", cell: impactCell },
].filter(Boolean);

const columnLabel = ({ key, label }, { isAll }) =>
  key === "impact" && !isAll ? `${label} (all texts)` : label;

function header(column, selected) {
  const { key } = column;
  const ranking = chosenRanking();
  const isSorted = ranking.key === key;
  const isAscending = ["alphabet", "rating", "impact"].includes(key) !== ranking.isReversed;
  const onclick = () => choose({ rank: isSorted && !ranking.isReversed ? `-${key}` : key });
  const direction = isAscending ? "ascending" : "descending";
  return element(
    "th",
    { class: key, scope: "col", "aria-sort": isSorted ? direction : null },
    button(`rank ${key}`, { onclick }, columnLabel(column, selected)),
  );
}

/** Describe a theme by a quotation or else its words, and a parent by its number of themes. */
export function description(selected, group) {
  if (group.level === "parent") return note(count(group.members.length, "theme"));
  const quoted = leadingQuotation(selected, group);
  return quoted ? quotation(quoted, QUOTATION_LENGTH) : wordList(group);
}

function tableRow(group, context) {
  const { selected, withQuotations } = context;
  const onclick = ({ target }) =>
    !target.closest("button") && getSelection().isCollapsed && openGroup(group);
  const cell = (column) =>
    element(
      "td",
      { class: column.key },
      element("div", { "data-label": columnLabel(column, selected) }, column.cell(group, context)),
    );
  return element(
    "tr",
    { "data-level": group.level, "data-id": group.key, onclick },
    element(
      "th",
      { scope: "row" },
      groupLink(group),
      withQuotations && description(selected, group),
    ),
    COLUMNS.map(cell),
  );
}

/** Make the table of some themes and parents, in the order given. */
export function themeTable(selected, groups, { withQuotations = true } = {}) {
  const largest = (...keys) =>
    Math.max(...groups.flatMap((group) => keys.map((key) => measure(selected, group)[key])));
  const most = {
    share: largest("share"),
    tone: largest(...TONES.map(({ key }) => key)),
    impact: largestImpact(groups),
  };
  const headers = [{ key: "alphabet", label: "Theme" }, ...COLUMNS].map((one) =>
    header(one, selected),
  );
  const rows = groups.map((group) => tableRow(group, { selected, most, withQuotations }));
  const hasParents = groups.some(({ level }) => level === "parent");
  return element(
    "table",
    { class: `ranking ${hasParents ? "grouped" : ""}`, style: `--columns: ${COLUMNS.length}` },
    element("thead", {}, element("tr", {}, headers)),
    element("tbody", {}, rows),
  );
}

/** Explain the table's columns. */
export function tableNotes(selected) {
  const answered = count(selected.answered.length, "text");
  const denominator = `the ${answered} that are neither blank nor non-answers`;
  const term = (name, ...text) => note(element("b", {}, name), " ", text.filter(Boolean).join(" "));
  return element(
    "div",
    { class: "notes" },
    proportions
      ? term(
          "Share",
          `is the theme's mean proportion in ${denominator}.`,
          "A text is counted under its largest theme.",
        )
      : term(
          "Share",
          `is of ${denominator}.`,
          documents.isMultilabel &&
            "A text can have several themes, so shares add up to more than 100%.",
        ),
    timeColumns.length > 0 &&
      term(
        "Trend",
        `is the share in each ${chosenPeriods(selected).unit}, on the theme's own scale.`,
        "An arrow marks a change that is beyond noise.",
      ),
    rating &&
      term(
        "Mean rating",
        "is that of the texts with the theme.",
        `“${rating.name}” runs from ${rating.range.join(" to ")}.`,
      ),
    TONES.length > 0 &&
      term(
        "Complaints and praise",
        "are shares of the same texts. Tone is judged automatically, and is sometimes wrong.",
      ),
    hasImpacts &&
      term(
        "Impact",
        "is how much lower the mean rating of all texts is with the complaints about the theme,",
        "other things being equal. Bold values are beyond noise, allowing for the number of themes.",
        realThemes.some(({ impact }) => !impact) &&
          "A dash means no estimate, as for a theme that only restates the rating.",
        "Impact is an association, and not proof of cause. It always covers all texts, whatever the",
        "search and the filters.",
      ),
  );
}
