// Binning a column of dates or years into consecutive periods, including empty ones.

import { chosen } from "../common/state.js";
import { countByCode, metadata, rowsByRank } from "../common/store.js";

// The default unit is the shortest that gives no more periods than it has here: weeks for up to
// half a year, months for three years, and quarters for ten. The reader can choose up to
// `MAX_PERIODS`.
const USUAL_PERIODS = { hour: 36, day: 31, week: 27, month: 36, quarter: 40 };
const USUAL_YEARS = 60;
const MAX_PERIODS = 160;
// A date is a stray, such as 1900 for "unknown", if it is further from the central dates than this
// many times their span. The central dates leave out a share of `TAIL` at each end.
const STRAY_DISTANCE = 3;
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

/** List a column's distinct times in order, without the strays. */
function usableTimes({ values, codes }) {
  const times = values.filter((value) => value !== null);
  const counts = countByCode(rowsByRank, codes, values.length).subarray(0, times.length);
  for (let i = 1; i < counts.length; i++) counts[i] += counts[i - 1];
  const [low, high] = [TAIL, 1 - TAIL].map(
    (share) => times[counts.findIndex((n) => n >= share * counts.at(-1))],
  );
  const margin = STRAY_DISTANCE * (high - low) || Infinity;
  return times.filter((time) => time >= low - margin && time <= high + margin);
}

/**
 * List the units that suit a column, and choose its default. A unit is too fine if the next longer
 * one gives just as many non-empty periods, as weeks are for monthly data.
 */
function describeColumn(column) {
  const times = usableTimes(column);
  const all = column.kind === "year" ? YEARS : DATES;
  const span = ({ toPeriod }) => toPeriod(times.at(-1)) - toPeriod(times[0]) + 1;
  const fitting = all.filter((unit) => unit === all.at(-1) || span(unit) <= MAX_PERIODS);
  // One time for each hour is enough, and much faster for a column of distinct timestamps.
  const { toPeriod: toFinest } = all[0];
  const coarse = times.filter((time, i) => !i || toFinest(time) !== toFinest(times[i - 1]));
  const nFilled = fitting.map(({ toPeriod }) => new Set(coarse.map(toPeriod)).size);
  const isUseful = ({ name }, i) =>
    nFilled[i] > 1 && (name === "year" || nFilled[i + 1] !== nFilled[i]);
  const units = fitting.some(isUseful) ? fitting.filter(isUseful) : fitting.slice(0, 1);
  const isUsual = (unit) => span(unit) <= (USUAL_PERIODS[unit.name] ?? USUAL_YEARS);
  const usual = units.find(isUsual) ?? units.at(-1);
  // Offer at most one unit that is longer than the default.
  return { times, usual, units: units.slice(0, units.indexOf(usual) + 2), binned: new Map() };
}

function binIntoPeriods(column, { times, units }, { name, toPeriod, periodName }) {
  const first = toPeriod(times[0]);
  const length = toPeriod(times.at(-1)) - first + 1;
  const isUsable = (value) => value !== null && value >= times[0] && value <= times.at(-1);
  // A row without a usable time gets the code after the last period.
  const ofLevel = column.values.map((value) =>
    isUsable(value) ? toPeriod(value) - first : length,
  );
  return {
    column,
    unit: name,
    units: units.map((unit) => unit.name),
    names: Array.from({ length }, (_, i) => periodName(first + i)),
    codes: Int32Array.from(column.codes).map((code) => ofLevel[code]),
  };
}

const descriptions = new Map();

/** The columns with at least two different dates or years. */
export const timeColumns = metadata.filter(
  ({ kind, values }) => ["date", "year"].includes(kind) && (values[1] ?? null) !== null,
);

/** Bin a column by the unit of that name, or else by its default. */
export function periodsOf(column, unitName = "") {
  if (!descriptions.has(column)) descriptions.set(column, describeColumn(column));
  const description = descriptions.get(column);
  const { units, usual, binned } = description;
  const unit = units.find(({ name }) => name === unitName) ?? usual;
  if (!binned.has(unit)) binned.set(unit, binIntoPeriods(column, description, unit));
  return binned.get(unit);
}

export function chosenPeriods() {
  // A column of dates is likelier to say when a text was written than one of years, such as of
  // birth.
  const column =
    timeColumns.find(({ name }) => name === chosen("time")) ??
    timeColumns.find(({ kind }) => kind === "date") ??
    timeColumns[0];
  return periodsOf(column, chosen("unit"));
}
