// All that the reader has chosen. It lives after the "#" of the address, so that a reload or a
// link brings it back.

const listeners = [];
const read = () => new URLSearchParams(location.hash.slice(1));
let choices = read();

function announce() {
  for (const listener of listeners) listener();
}

export const chosen = (name) => choices.get(name) ?? "";

export const allChosen = (name) => choices.getAll(name);

/** Set some choices. A list gives several values; "" or an empty list gives none. */
export function choose(changes) {
  for (const [name, values] of Object.entries(changes)) {
    choices.delete(name);
    for (const value of values === "" ? [] : [values].flat()) choices.append(name, value);
  }
  // A notebook's frame has no address of its own.
  if (location.protocol !== "about:") history.replaceState(null, "", `#${choices}`);
  announce();
}

export function forget(names) {
  choose(Object.fromEntries(names.map((name) => [name, ""])));
}

/** Call a function now, and after every change. */
export function follow(listener) {
  listeners.push(listener);
  listener();
}

addEventListener("hashchange", () => {
  choices = read();
  announce();
});
