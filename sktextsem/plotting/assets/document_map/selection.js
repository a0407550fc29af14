// The texts that meet the conditions. Every number on the page is computed from a selection.

import { allChosen } from "../common/state.js";
import { maskedRows, nRows, themeMask, themes } from "../common/store.js";
import { readConditions } from "./conditions.js";

const CACHE_SIZE = 12;

/** Make a function that returns `compute()`, or the earlier result for one of the latest keys. */
function makeCache() {
  const results = new Map();
  return (key, compute) => {
    const result = results.get(key) ?? compute();
    results.delete(key);
    results.set(key, result);
    if (results.size > CACHE_SIZE) results.delete(results.keys().next().value);
    return result;
  };
}

const [cachedMask, cachedSelection] = [makeCache(), makeCache()];

const conditionKey = ({ names }) => JSON.stringify(names.map((name) => [name, allChosen(name)]));

const selectionKey = (conditions) => conditions.map(conditionKey).join();

const isAnswered = themeMask(themes.filter(({ isBlank }) => !isBlank));

class Selection {
  /** Stores what is computed from these rows, such as the themes' shares. */
  cached = makeCache();

  constructor(conditions) {
    this.key = selectionKey(conditions);
    const mask = new Uint8Array(nRows).fill(1);
    for (const condition of conditions) {
      const met = cachedMask(conditionKey(condition), condition.mask);
      for (let row = 0; row < nRows; row++) mask[row] &= met[row];
    }
    Object.assign(this, { conditions, mask, rows: maskedRows(mask), isAll: !conditions.length });
  }

  /** The rows that are neither blank nor non-answers: the denominator of every share. */
  get answered() {
    return this.cached("answered", () => maskedRows(isAnswered, this.rows));
  }
}

export const everything = new Selection([]);

/** Select by the conditions that `isKept` accepts. Equal conditions give the same object. */
export function selection(isKept = () => true) {
  const conditions = readConditions().filter(isKept);
  if (!conditions.length) return everything;
  return cachedSelection(selectionKey(conditions), () => new Selection(conditions));
}

/**
 * Select by every condition except the choice of themes. Shares are of these texts, so that
 * choosing one theme changes no theme's numbers.
 */
export const baseSelection = () => selection(({ kind }) => kind !== "theme");
