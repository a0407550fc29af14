// The state of the page: everything that the reader has chosen. It is kept in the URL fragment, so
// that a reload or a link restores it.

// Safari throws an error after 100 URL changes in 30 seconds (10 seconds in later versions).
// Allowing a burst of 30 writes, and then two per second, stays under that limit.
const MAX_BURST = 30;
const RELEASE_MS = 500;

const listeners = [];
const read = () => new URLSearchParams(location.hash.slice(1));
let choices = read();
let nRecentWrites = 0;
let isWritten = true;

/** Write the choices to the URL now, or as soon as the rate limit allows. */
function write() {
  isWritten = nRecentWrites < MAX_BURST;
  if (!isWritten) return;
  history.replaceState(null, "", `#${choices}`);
  if (++nRecentWrites === 1) setTimeout(releaseWrite, RELEASE_MS);
}

function releaseWrite() {
  if (--nRecentWrites > 0) setTimeout(releaseWrite, RELEASE_MS);
  if (!isWritten) write();
}

function notifyListeners() {
  for (const listener of listeners) listener();
}

export const chosen = (name) => choices.get(name) ?? "";

export const allChosen = (name) => choices.getAll(name);

/** Set some choices. An array sets several values; "" or an empty array clears the choice. */
export function choose(changes) {
  for (const [name, values] of Object.entries(changes)) {
    choices.delete(name);
    for (const value of values === "" ? [] : [values].flat()) choices.append(name, value);
  }
  // A notebook's iframe has no URL of its own.
  if (location.protocol !== "about:") write();
  notifyListeners();
}

export function clearChoices(names) {
  choose(Object.fromEntries(names.map((name) => [name, ""])));
}

/** Call a function now, and after every change. */
export function subscribe(listener) {
  listeners.push(listener);
  listener();
}

addEventListener("hashchange", () => {
  choices = read();
  notifyListeners();
});
