// The state of the page: everything that the reader has chosen. It is kept in the URL fragment, so
// that a reload or a link restores it, and Back and Forward step through it.

// Safari throws an error after 100 URL changes in 30 seconds (10 seconds in later versions).
// Allowing a burst of 30 writes, and then two per second, stays under that limit.
const MAX_BURST = 30;
const RELEASE_MS = 500;

const read = () => new URLSearchParams(location.hash.slice(1));

let state = read();
let lastAdjusted = null;
const listeners = [];
const pendingWrites = [];
let nRecentWrites = 0;

function flushWrites() {
  while (pendingWrites.length && nRecentWrites < MAX_BURST) {
    const { url, isStep } = pendingWrites.shift();
    history[isStep ? "pushState" : "replaceState"](null, "", url);
    if (++nRecentWrites === 1) setTimeout(releaseWrite, RELEASE_MS);
  }
}

function releaseWrite() {
  if (--nRecentWrites > 0) setTimeout(releaseWrite, RELEASE_MS);
  flushWrites();
}

/** Apply changes, and write them to the URL as soon as the rate limit allows. */
function update(changes, isStep) {
  const before = String(state);
  for (const [name, values] of Object.entries(changes)) {
    state.delete(name);
    for (const value of values === "" ? [] : [values].flat()) state.append(name, value);
  }
  state.sort();
  // A notebook's iframe has no URL of its own.
  if (String(state) === before || location.protocol === "about:") return false;
  const [url, waiting] = [`#${state}`, pendingWrites.at(-1)];
  if (waiting && (waiting.isStep || !isStep)) waiting.url = url;
  else pendingWrites.push({ url, isStep });
  flushWrites();
  return true;
}

function notifyListeners(isRestored) {
  for (const listener of listeners) listener({ isRestored });
}

export const chosen = (name) => state.get(name) ?? "";

export const allChosen = (name) => state.getAll(name);

/**
 * Set some choices, as a new step in the history. An array sets several values, and "" or an empty
 * array clears the choice.
 */
export function choose(changes) {
  update(changes, true);
  lastAdjusted = null;
  notifyListeners(false);
}

/** Like `choose`, but a run of changes to the same names, as in typing or zooming, is one step. */
export function adjust(changes) {
  const names = Object.keys(changes).join();
  if (update(changes, names !== lastAdjusted)) lastAdjusted = names;
  notifyListeners(false);
}

/** Record a consequence of the latest step as part of it, without notifying the listeners. */
export function amend(changes) {
  update(changes, false);
}

export function clearChoices(names) {
  choose(Object.fromEntries(names.map((name) => [name, ""])));
}

/**
 * Call a function now, and after every change. It gets `isRestored`, which is true if the state
 * came from the URL.
 */
export function subscribe(listener) {
  listeners.push(listener);
  listener({ isRestored: true });
}

addEventListener("popstate", () => {
  [state, lastAdjusted, pendingWrites.length] = [read(), null, 0];
  notifyListeners(true);
});
