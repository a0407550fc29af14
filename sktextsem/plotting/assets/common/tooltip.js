// A card beside the mouse.

import { element, refill } from "./dom.js";

const tooltip = element("div", { id: "tooltip", class: "pane", role: "tooltip", hidden: "" });
document.body.append(tooltip);

/** Show some nodes beside an event's place, or with none, hide the card. */
export function showTooltip(nodes, event) {
  tooltip.hidden = !nodes;
  if (!nodes) return;
  refill(tooltip, nodes);
  const beside = (at, size, room) => Math.max(8, at + size + 22 > room ? at - size - 14 : at + 14);
  tooltip.style.left = `${beside(event.clientX, tooltip.offsetWidth, innerWidth)}px`;
  tooltip.style.top = `${beside(event.clientY, tooltip.offsetHeight, innerHeight)}px`;
}
