// What stands around the panes of both pages: jumps between them, chips, and printing.

import { button, byId, element, isolated, refill } from "./dom.js";

export const phone = matchMedia("(max-width: 700px)");

/** Show a choice, which a click removes. */
export function chip(label, onclick) {
  const attributes = { class: "chip", "aria-label": `Remove ${label}`, onclick };
  return button(label, attributes, isolated(label), element("span", {}, "×"));
}

export function jumpTo(id) {
  byId(id).focus({ preventScroll: true });
  byId(id).scrollIntoView({ block: phone.matches ? "start" : "nearest" });
}

function focusSearch(event) {
  const isTyping = event.target.matches("input, select");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  byId("search").focus();
}

/** Let the reader in. `report` gives the nodes that are printed in place of the panes. */
export function open(report) {
  for (const jump of document.querySelectorAll("[data-jump]")) {
    jump.onclick = () => jumpTo(jump.dataset.jump);
  }
  addEventListener("keydown", focusSearch);

  const fillReport = () => refill(byId("report"), report());
  addEventListener("beforeprint", fillReport);
  addEventListener("afterprint", () => refill(byId("report")));
  // Tools that only imitate paper send no such events.
  matchMedia("print").onchange = ({ matches }) =>
    matches && !byId("report").hasChildNodes() && fillReport();

  // On a phone the controls stay at the top, and a jump must land below them.
  new ResizeObserver(() => {
    const height = `${byId("controls").offsetHeight}px`;
    document.documentElement.style.setProperty("--controls", height);
  }).observe(byId("controls"));

  byId("opening").remove();
  document.body.dataset.ready = "";
}
