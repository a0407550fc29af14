// Binning a column of dates or years into consecutive periods, including empty ones. The periods
// span the selected texts, so a filter can shorten them.

import { chosen } from "../common/state.js";
import { countByCode, metadata, nRows, rowsByRank } from "../common/store.js";

// The default unit is the shortest that gives no more periods than it has here: weeks for up to
// half a year, months for three years, and quarters for ten. The reader can choose up to
// `MAX_PERIODS`.
const USUAL_PERIODS = { hour: 36, day: 31, week: 27, month: 36, quarter: 40 };
const USUAL_YEARS = 60;
const MAX_PERIODS = 160;
// A date is an outlier, such as 1900 for "unknown", if it is further from the central dates than
// this many times their span. The central dates leave out a share of `TAIL` at each end.
const OUTLIER_DISTANCE = 3;
const TAIL = 0.02;
const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const toYear = (time) => new Date(time).getUTCFullYear();
const toMonth = (time) => 12 * toYear(time) + new Date(time).getUTCMonth();
const monthName = (month) => `${MONTHS[month % 12]} ${Math.floor(month / 12)}`;
const dayName = (time) => `${new Date(time).getUTCDate()} ${monthName(toMonth(time))}`;

// A unit of time has two functions: `toPeriod` maps a value to the number of its period, and
// `periodName` maps that number to a label.
const YEARS = [1, 2, 5, 10, 50, 200].map((n) => ({
  name: n === 1 ? "year" : `${n} years`,
  toPeriod: (year) => Math.floor(year / n),
  periodName: (i) => (n === 1 ? `${i}` : `${n * i}–${n * i + n - 1}`),
}));
const DATES = [
  {
    name: "hour",
    toPeriod: (t) => Math.floor(t / HOUR),
    periodName: (i) => `${dayName(i * HOUR)}, ${new Date(i * HOUR).getUTCHours()}:00`,
  },
  { name: "day", toPeriod: (t) => Math.floor(t / DAY), periodName: (i) => dayName(i * DAY) },
  {
    name: "week",
    // Day 0 (1 January 1970) was a Thursday, so add 3 days to start weeks on Monday.
    toPeriod: (t) => Math.floor((t / DAY + 3) / 7),
    periodName: (i) => dayName((7 * i - 3) * DAY),
  },
  { name: "month", toPeriod: toMonth, periodName: monthName },
  {
    name: "quarter",
    toPeriod: (t) => Math.floor(toMonth(t) / 3),
    periodName: (i) => `Q${(i % 4) + 1} ${Math.floor(i / 4)}`,
  },
  ...YEARS.map((unit) => ({ ...unit, toPeriod: (t) => unit.toPeriod(toYear(t)) })),
];

const isWithin = (time, [start, end]) => time !== null && time >= start && time <= end;

/** List a column's distinct times in order, without the outliers. */
function usableTimes({ values, codes }) {
  const times = values.filter((value) => value !== null);
  const counts = countByCode(rowsByRank, codes, values.length).subarray(0, times.length);
  for (let i = 1; i < counts.length; i++) counts[i] += counts[i - 1];
  const [low, high] = [TAIL, 1 - TAIL].map(
    (share) => times[counts.findIndex((n) => n >= share * counts.at(-1))],
  );
  const margin = OUTLIER_DISTANCE * (high - low) || Infinity;
  return times.filter((time) => isWithin(time, [low - margin, high + margin]));
}

/**
 * Find the `range` of a column's usable times, and the `units` that suit it. A unit is too fine if
 * the next longer one gives just as many non-empty periods, as weeks are for monthly data.
 */
function describeColumn(column) {
  const times = usableTimes(column);
  const all = column.kind === "year" ? YEARS : DATES;
  // One time for each hour is enough, and much faster for a column of distinct timestamps.
  const { toPeriod: toFinest } = all[0];
  const coarse = times.filter((time, i) => !i || toFinest(time) !== toFinest(times[i - 1]));
  const nFilled = all.map(({ toPeriod }) => new Set(coarse.map(toPeriod)).size);
  const isUseful = ({ name }, i) =>
    nFilled[i] > 1 && (name === "year" || nFilled[i + 1] !== nFilled[i]);
  const units = all.some(isUseful) ? all.filter(isUseful) : all.slice(0, 1);
  return { range: [times[0], times.at(-1)], units, periodsByUnit: new Map() };
}

const descriptions = new Map();

function descriptionOf(column) {
  if (!descriptions.has(column)) descriptions.set(column, describeColumn(column));
  return descriptions.get(column);
}

/** Return the number of the period of each of a column's levels, or NaN if it is not usable. */
function levelPeriods(column, unit) {
  const { range, periodsByUnit } = descriptionOf(column);
  const periodOf = (time) => (isWithin(time, range) ? unit.toPeriod(time) : Number.NaN);
  if (!periodsByUnit.has(unit)) periodsByUnit.set(unit, column.values.map(periodOf));
  return periodsByUnit.get(unit);
}

/** Return the first and last usable times of some rows, or of all rows if these have none. */
function timeRange(column, rows) {
  const { range } = descriptionOf(column);
  const counts = countByCode(rows, column.codes, column.values.length);
  const isPresent = (time, level) => counts[level] > 0 && isWithin(time, range);
  return [column.values.find(isPresent) ?? range[0], column.values.findLast(isPresent) ?? range[1]];
}

/** Choose the `usual` unit for a range of times, and the `units` that the reader is offered. */
function suitableUnits(column, [start, end]) {
  const { units } = descriptionOf(column);
  const span = ({ toPeriod }) => toPeriod(end) - toPeriod(start) + 1;
  const fitting = units.filter((unit) => unit === units.at(-1) || span(unit) <= MAX_PERIODS);
  const isUsual = (unit) => span(unit) <= (USUAL_PERIODS[unit.name] ?? USUAL_YEARS);
  const usual = fitting.find(isUsual) ?? fitting.at(-1);
  // Offer at most one unit that is longer than the default.
  return { usual, units: fitting.slice(0, fitting.indexOf(usual) + 2) };
}

function binIntoPeriods(column, rows, unitName) {
  const range = timeRange(column, rows);
  const { usual, units } = suitableUnits(column, range);
  const unit = units.find(({ name }) => name === unitName) ?? usual;
  const [first, last] = range.map(unit.toPeriod);
  const names = Array.from({ length: last - first + 1 }, (_, i) => unit.periodName(first + i));
  const [periods, codes] = [levelPeriods(column, unit), new Int32Array(nRows)];
  for (let i = 0; i < rows.length; i++) {
    const period = periods[column.codes[rows[i]]];
    // A row without a usable time gets the code after the last period.
    codes[rows[i]] = Number.isNaN(period) ? names.length : period - first;
  }
  return { column, unit: unit.name, units: units.map(({ name }) => name), names, codes };
}

/** The columns with at least two different dates or years. */
export const timeColumns = metadata.filter(
  ({ kind, values }) => ["date", "year"].includes(kind) && (values[1] ?? null) !== null,
);

/** Bin a selection's answered texts by the unit of that name, or else by the usual one. */
export const periodsOf = (selected, column, unitName = "") =>
  selected.cached(JSON.stringify(["periods", column.name, unitName]), () =>
    binIntoPeriods(column, selected.answered, unitName),
  );

export function chosenPeriods(selected) {
  // A column of dates is likelier to say when a text was written than one of years, such as of
  // birth.
  const column =
    timeColumns.find(({ name }) => name === chosen("time")) ??
    timeColumns.find(({ kind }) => kind === "date") ??
    timeColumns[0];
  return periodsOf(selected, column, chosen("unit"));
}
