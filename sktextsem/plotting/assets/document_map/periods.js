// A column of dates or years, cut into periods of one length, the empty ones too.

import { chosen } from "../common/address.js";
import { metadata } from "../common/store.js";

const MAX_PERIODS = 64;
const HOUR = 3_600_000;
const DAY = 24 * HOUR;

const iso = (time, length) => new Date(time).toISOString().slice(0, length).replace("T", " ");
const yearOf = (time) => new Date(time).getUTCFullYear();
const monthOf = (time) => 12 * yearOf(time) + new Date(time).getUTCMonth();

// A unit numbers the period of a value, and names the period of a number.
const YEARS = [1, 2, 5, 10, 50, 200].map((n) => ({
  name: n === 1 ? "year" : `${n} years`,
  numberOf: (year) => Math.floor(year / n),
  nameOf: (i) => (n === 1 ? `${i}` : `${n * i}–${n * i + n - 1}`),
}));
const DATES = [
  { name: "hour", numberOf: (t) => Math.floor(t / HOUR), nameOf: (i) => iso(i * HOUR, 16) },
  { name: "day", numberOf: (t) => Math.floor(t / DAY), nameOf: (i) => iso(i * DAY, 10) },
  {
    name: "week",
    // Day 0 was a Thursday, and a week starts on Monday.
    numberOf: (t) => Math.floor((t / DAY + 3) / 7),
    nameOf: (i) => iso((7 * i - 3) * DAY, 10),
  },
  {
    name: "month",
    numberOf: monthOf,
    nameOf: (i) => `${Math.floor(i / 12)}-${String((i % 12) + 1).padStart(2, "0")}`,
  },
  {
    name: "quarter",
    numberOf: (t) => Math.floor(monthOf(t) / 3),
    nameOf: (i) => `${Math.floor(i / 4)} Q${(i % 4) + 1}`,
  },
  ...YEARS.map((unit) => ({ ...unit, numberOf: (t) => unit.numberOf(yearOf(t)) })),
];

/** Choose the shortest unit that gives few enough periods, and is no finer than the data. */
function unitFor(kind, times) {
  const units = kind === "year" ? YEARS : DATES;
  const span = ({ numberOf }) => numberOf(times.at(-1)) - numberOf(times[0]) + 1;
  const fitting = units.filter((unit) => unit === units.at(-1) || span(unit) <= MAX_PERIODS);
  const nFilled = ({ numberOf }) => new Set(times.map(numberOf)).size;
  const most = nFilled(fitting[0]);
  // Monthly data fill as many months as weeks, and are shown by the month.
  const isFiner = (i) => i + 1 < fitting.length && most > 1 && nFilled(fitting[i + 1]) === most;
  return fitting.find(({ name }, i) => name.includes("year") || !isFiner(i));
}

function periodsOf({ kind, values, codes }) {
  const times = values.filter((value) => value !== null);
  const { name, numberOf, nameOf } = unitFor(kind, times);
  const first = numberOf(times[0]);
  const length = numberOf(times.at(-1)) - first + 1;
  // A row without a time gets the code after the last period.
  const ofLevel = values.map((value) => (value === null ? length : numberOf(value) - first));
  return {
    unit: name,
    names: Array.from({ length }, (_, i) => nameOf(first + i)),
    codes: codes.map((code) => ofLevel[code]),
  };
}

export const timeColumns = metadata.filter(({ kind }) => kind === "date" || kind === "year");

export function chosenTime() {
  const column = timeColumns.find(({ name }) => name === chosen("time")) ?? timeColumns[0];
  column.periods ??= periodsOf(column);
  return { column, ...column.periods };
}
