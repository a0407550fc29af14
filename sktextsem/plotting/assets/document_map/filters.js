// A filter control for each metadata column. The column's kind determines the type of control.

import { byId, element, isolated, setValue } from "../common/dom.js";
import { whole } from "../common/format.js";
import { adjust, allChosen, choose, chosen } from "../common/state.js";
import { countByCode, metadata } from "../common/store.js";
import { levelName } from "./conditions.js";
import { selection } from "./selection.js";

const LONG_LIST = 12;

/** Make an input that is bound to the URL parameter `name`. */
function field(name, attributes) {
  const oninput = ({ target }) => adjust({ [name]: target.value });
  const node = element("input", { class: "control", name, oninput, ...attributes });
  return { node, update: () => setValue(node, chosen(name)) };
}

function wordsFilter({ name }) {
  const label = `Words in ${name}`;
  return [field(`has.${name}`, { type: "search", placeholder: "Words", "aria-label": label })];
}

function rangeFilter({ name, kind, values }) {
  const ends = [values.find((value) => value !== null), values.findLast((value) => value !== null)];
  return ["from", "to"].map((side, i) => {
    const day = kind === "date" && new Date(ends[i]).toISOString().slice(0, 10);
    const input = day
      ? { type: "date", title: `The ${i ? "last" : "first"} is ${day}` }
      : { type: "number", step: kind === "year" ? 1 : "any", placeholder: ends[i] };
    const { node, update } = field(`${side}.${name}`, input);
    return { node: element("label", { class: "end" }, element("span", {}, side), node), update };
  });
}

function categoryFilter(column) {
  const name = `is.${column.name}`;
  const onchange = () => choose({ [name]: column.levels.filter((_, i) => boxes[i].checked) });
  const boxes = column.levels.map(() => element("input", { type: "checkbox", onchange }));
  const sizes = column.levels.map(() => element("span", { class: "number note" }));
  const lines = column.levels.map((level, i) =>
    element("label", { class: "level" }, boxes[i], isolated(levelName(level)), sizes[i]),
  );
  const update = () => {
    // Leave out this column's own filter, so that the counts say what each box would add.
    const isKept = (one) => one.column !== column && one.kind !== "theme";
    const { rows } = selection(isKept);
    const counts = countByCode(rows, column.codes, column.levels.length);
    const wanted = new Set(allChosen(name));
    column.levels.forEach((level, i) => {
      boxes[i].checked = wanted.has(level);
      lines[i].hidden = !counts[i] && !wanted.has(level) && boxes[i] !== document.activeElement;
      sizes[i].textContent = whole(counts[i]);
    });
  };
  return [{ node: element("div", { class: "levels" }, lines), update }];
}

const panel = byId("filters");
const toggle = byId("show-filters");
const parts = metadata.flatMap((column) => {
  const own = ({ category: categoryFilter, text: wordsFilter }[column.kind] ?? rangeFilter)(column);
  const legend = element("legend", {}, isolated(column.name));
  const isLong = column.kind === "category" && column.levels.length > LONG_LIST;
  panel.append(
    element("fieldset", { class: isLong ? "long" : null }, legend, ...own.map(({ node }) => node)),
  );
  return own;
});

export function showFilters() {
  if (!panel.hidden) for (const { update } of parts) update();
}

function setOpen(isOpen) {
  panel.hidden = !isOpen;
  toggle.setAttribute("aria-expanded", isOpen);
  showFilters();
  toggle.focus();
}

toggle.hidden = !metadata.length;
toggle.onclick = () => setOpen(panel.hidden);
for (const node of [panel, toggle]) {
  node.addEventListener("keydown", ({ key }) => key === "Escape" && setOpen(false));
}
