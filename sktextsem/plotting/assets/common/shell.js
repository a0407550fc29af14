// What both pages share around their views: chips, the notice of limits, and printing.

import { button, byId, element, isolated, setChildren } from "./dom.js";
import { whole } from "./format.js";
import { documents } from "./store.js";

/** Make a chip that shows a choice, and removes it when clicked. */
export function chip(label, onclick) {
  const attributes = { class: "chip", "aria-label": `Remove ${label}`, onclick };
  return button(label, attributes, isolated(label), element("span", {}, "×"));
}

/**
 * Reveal the page. `makePrintout` returns the nodes to print, and `sampleNotice` says what it means
 * that the page holds a sample, if it does.
 */
export function startPage(makePrintout, sampleNotice) {
  const cutNotice =
    documents.cutAt && `Texts are cut at ${whole(documents.cutAt)} characters, for the search too.`;
  byId("limits").textContent = [sampleNotice, cutNotice].filter(Boolean).join(" ");

  const fill = () => setChildren(byId("printout"), makePrintout());
  addEventListener("beforeprint", fill);
  addEventListener("afterprint", () => setChildren(byId("printout")));
  // Print emulation, as in developer tools, does not send those events.
  matchMedia("print").onchange = ({ matches }) =>
    matches && !byId("printout").hasChildNodes() && fill();

  byId("opening").remove();
  document.body.dataset.ready = "";
}
