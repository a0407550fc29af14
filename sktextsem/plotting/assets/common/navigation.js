// The tabs, and the scroll position and focus when the reader moves between views.

import { button, byId } from "./dom.js";
import { choose } from "./state.js";

// For each place that the reader has left, the key of the element that had the focus.
const focusedKeys = new Map();
let currentPlace = null;

/** Make a tab for each {key, label}. A click chooses its `changes`, by default only the view. */
export function makeTabs(tabs) {
  const makeTab = ({ key, label, changes = { view: key } }) =>
    button(`tab ${key}`, { value: key, onclick: () => choose(changes) }, label);
  byId("tabs").append(...tabs.filter(Boolean).map(makeTab));
}

export function jumpTo(id) {
  byId(id).focus({ preventScroll: true });
  byId(id).scrollIntoView({ block: "start" });
}

function focusKey(key) {
  const keyed = [...document.querySelectorAll("main [data-key]")];
  const node = keyed.find((one) => one.dataset.key === key && one.checkVisibility());
  node?.focus({ preventScroll: true });
}

/**
 * Switch to `view` and call `draw`. `tab` is the tab to mark, and `place` tells apart the pages of
 * one view, such as two themes. A new place opens at its top. After Back or Forward, the browser
 * restores the scroll position, and this restores the focus.
 */
export function showView({ view, tab = view, place = view, isRestored }, draw) {
  const hasMoved = currentPlace !== null && place !== currentPlace;
  const focused = document.activeElement;
  const isInControls = byId("controls").contains(focused);
  if (hasMoved) {
    focusedKeys.set(currentPlace, focused.dataset.key);
    // Keeping the focus while the page is half drawn would make the browser lay it out twice.
    if (!isInControls) focused.blur();
  }
  currentPlace = place;
  for (const node of byId("tabs").children) {
    node.setAttribute("aria-current", node.value === tab && "page");
  }
  draw();
  document.body.dataset.view = view;
  if (!hasMoved) return;
  if (isRestored) return focusKey(focusedKeys.get(place));
  scrollTo(0, 0);
  if (!isInControls) document.querySelector("main").focus({ preventScroll: true });
}
