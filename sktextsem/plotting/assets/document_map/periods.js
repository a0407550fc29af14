// Binning a column of dates or years into consecutive periods, including empty ones.

import { chosen } from "../common/address.js";
import { metadata } from "../common/store.js";

const MAX_PERIODS = 64;
const HOUR = 3_600_000;
const DAY = 24 * HOUR;

const iso = (time, length) => new Date(time).toISOString().slice(0, length).replace("T", " ");
const toYear = (time) => new Date(time).getUTCFullYear();
const toMonth = (time) => 12 * toYear(time) + new Date(time).getUTCMonth();

// A unit of time has two functions: `toPeriod` maps a value to the number of its period, and
// `periodName` maps that number to a label.
const YEARS = [1, 2, 5, 10, 50, 200].map((n) => ({
  name: n === 1 ? "year" : `${n} years`,
  toPeriod: (year) => Math.floor(year / n),
  periodName: (i) => (n === 1 ? `${i}` : `${n * i}–${n * i + n - 1}`),
}));
const DATES = [
  { name: "hour", toPeriod: (t) => Math.floor(t / HOUR), periodName: (i) => iso(i * HOUR, 16) },
  { name: "day", toPeriod: (t) => Math.floor(t / DAY), periodName: (i) => iso(i * DAY, 10) },
  {
    name: "week",
    // Day 0 (1 January 1970) was a Thursday, so add 3 days to start weeks on Monday.
    toPeriod: (t) => Math.floor((t / DAY + 3) / 7),
    periodName: (i) => iso((7 * i - 3) * DAY, 10),
  },
  {
    name: "month",
    toPeriod: toMonth,
    periodName: (i) => `${Math.floor(i / 12)}-${String((i % 12) + 1).padStart(2, "0")}`,
  },
  {
    name: "quarter",
    toPeriod: (t) => Math.floor(toMonth(t) / 3),
    periodName: (i) => `${Math.floor(i / 4)} Q${(i % 4) + 1}`,
  },
  ...YEARS.map((unit) => ({ ...unit, toPeriod: (t) => unit.toPeriod(toYear(t)) })),
];

/**
 * Choose the shortest unit that gives at most MAX_PERIODS periods and is no finer than the data's
 * own resolution.
 */
function chooseUnit(kind, times) {
  const units = kind === "year" ? YEARS : DATES;
  const span = ({ toPeriod }) => toPeriod(times.at(-1)) - toPeriod(times[0]) + 1;
  const fitting = units.filter((unit) => unit === units.at(-1) || span(unit) <= MAX_PERIODS);
  const nFilled = ({ toPeriod }) => new Set(times.map(toPeriod)).size;
  const most = nFilled(fitting[0]);
  // A unit is too fine if the next longer unit gives just as many non-empty periods. For example,
  // weeks are too fine for monthly data.
  const isFiner = (i) => i + 1 < fitting.length && most > 1 && nFilled(fitting[i + 1]) === most;
  return fitting.find(({ name }, i) => name.includes("year") || !isFiner(i));
}

function binIntoPeriods({ kind, values, codes }) {
  const times = values.filter((value) => value !== null);
  const { name, toPeriod, periodName } = chooseUnit(kind, times);
  const first = toPeriod(times[0]);
  const length = toPeriod(times.at(-1)) - first + 1;
  // A row without a time gets the code after the last period.
  const ofLevel = values.map((value) => (value === null ? length : toPeriod(value) - first));
  return {
    unit: name,
    names: Array.from({ length }, (_, i) => periodName(first + i)),
    codes: codes.map((code) => ofLevel[code]),
  };
}

export const timeColumns = metadata.filter(({ kind }) => kind === "date" || kind === "year");

export function chosenTime() {
  const column = timeColumns.find(({ name }) => name === chosen("time")) ?? timeColumns[0];
  column.periods ??= binIntoPeriods(column);
  return { column, ...column.periods };
}
