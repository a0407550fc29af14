// The layout that both pages share: links between the panes, chips, and printing.

import { button, byId, element, isolated, setChildren } from "./dom.js";

export const phone = matchMedia("(max-width: 700px)");

/** Make a chip that shows a choice, and removes it when clicked. */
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

/** Set up navigation and printing, and reveal the page. `report` returns the nodes to print. */
export function startPage(report) {
  for (const jump of document.querySelectorAll("[data-jump]")) {
    jump.onclick = () => jumpTo(jump.dataset.jump);
  }
  addEventListener("keydown", focusSearch);

  const fillReport = () => setChildren(byId("report"), report());
  addEventListener("beforeprint", fillReport);
  addEventListener("afterprint", () => setChildren(byId("report")));
  // Print emulation, as in developer tools, does not send those events.
  matchMedia("print").onchange = ({ matches }) =>
    matches && !byId("report").hasChildNodes() && fillReport();

  // On a phone the controls stick to the top. Store their height in a CSS variable, so that a link
  // scrolls its pane to just below them.
  new ResizeObserver(() => {
    const height = `${byId("controls").offsetHeight}px`;
    document.documentElement.style.setProperty("--controls", height);
  }).observe(byId("controls"));

  byId("opening").remove();
  document.body.dataset.ready = "";
}
