// The documents that meet the conditions. Every pane shows this one selection.

import { allChosen } from "../common/address.js";
import { count, whole } from "../common/format.js";
import { nRows } from "../common/store.js";
import { readConditions } from "./conditions.js";

const conditionKey = ({ names }) => JSON.stringify(names.map((name) => [name, allChosen(name)]));

function combine(conditions) {
  const mask = new Uint8Array(nRows).fill(1);
  for (const { met } of conditions) for (let row = 0; row < nRows; row++) mask[row] &= met[row];
  return mask;
}

/** List the rows that `mask` marks, in the order of the array `order` if it is given. */
export function maskedRows(mask, order = null) {
  const rows = new Int32Array(nRows);
  let n = 0;
  for (let i = 0; i < nRows; i++) {
    const row = order ? order[i] : i;
    if (mask[row]) rows[n++] = row;
  }
  return rows.subarray(0, n);
}

class Selection {
  constructor(conditions, key) {
    Object.assign(this, { conditions, key, mask: combine(conditions) });
    this.rows = maskedRows(this.mask);
    this.isAll = !conditions.length;
  }

  /** List the rows that meet a subset of the conditions: those for which `isKept` returns true. */
  rowsMatching(isKept) {
    return maskedRows(combine(this.conditions.filter(isKept)));
  }

  /**
   * The rows that meet every condition except the choice of themes. Lists of themes count these
   * rows, so that choosing one theme does not hide the others.
   */
  get candidates() {
    return this.rowsMatching(({ kind }) => kind !== "theme");
  }

  get status() {
    const all = count(nRows, "document");
    return this.isAll ? all : `${whole(this.rows.length)} of ${all}`;
  }
}

let current = null;

/** Return the current selection. It is the same object until a condition changes. */
export function selection() {
  const conditions = readConditions().map((condition) => ({
    ...condition,
    key: conditionKey(condition),
  }));
  const key = conditions.map((condition) => condition.key).join();
  if (current?.key === key) return current;
  for (const condition of conditions) {
    const earlier = current?.conditions.find((other) => other.key === condition.key);
    condition.met = earlier?.met ?? condition.mask();
  }
  current = new Selection(conditions, key);
  return current;
}
