// The list of texts, which grows as the reader asks for more.

import { byId, setChildren } from "./dom.js";
import { whole } from "./format.js";

const FIRST_PAGE = 20;
const NEXT_PAGE = 50;

// The lengths of the lists that the reader has extended, so that Back finds the same place.
const extendedLengths = new Map();

/**
 * List `rows`, with `makeEntry(row)` for each. At first only `nFirst` of them are shown. `key`
 * identifies the list.
 */
export function listTexts(key, rows, makeEntry, nFirst = FIRST_PAGE) {
  const [list, more] = [byId("entries"), byId("more")];
  const append = (n) => {
    const start = list.childElementCount;
    list.append(...Array.from(rows.slice(start, start + n), (row) => makeEntry(row)));
    const nLeft = rows.length - list.childElementCount;
    more.hidden = !nLeft;
    more.textContent = `Show more (${whole(nLeft)} left)`;
    return list.children[start];
  };
  more.onclick = () => {
    // The button moves far down or disappears, so move the focus to the first new text.
    append(NEXT_PAGE).querySelector("button")?.focus({ preventScroll: true });
    extendedLengths.set(key, list.childElementCount);
  };
  setChildren(list);
  append(extendedLengths.get(key) ?? nFirst);
  byId("text-scroll").scrollTop = 0;
}
