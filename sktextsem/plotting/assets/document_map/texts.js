// The list of selected texts. A text that was picked on a map or by its quotation is shown above
// it.

import { button, byId, element, option, setChildren, setValue } from "../common/dom.js";
import { entry } from "../common/entry.js";
import { count } from "../common/format.js";
import { parseQuery } from "../common/query.js";
import { chosenQuery } from "../common/search.js";
import { choose, chosen } from "../common/state.js";
import { documents, passageStarts, passages } from "../common/store.js";
import { listTexts } from "../common/text_list.js";
import { downloadTexts } from "./csv.js";
import { chosenThemes, pickGroup } from "./groups.js";
import { chosenOrder, ORDERS, sortedRows } from "./order.js";
import { chosenTone, hasTones, TONES, toneClass } from "./tones.js";
import { chosenView, openGroup } from "./views.js";

let listed = { key: null, rows: [], picked: -1 };

export const pickedRow = () =>
  chosen("doc") ? documents.position.indexOf(Number(chosen("doc"))) : -1;

/**
 * List the [start, end, class] of a row's passages that have a chosen theme and the chosen tone.
 */
function chosenPassages(row, codes, tone) {
  const marks = [];
  for (let i = passageStarts[row]; i < passageStarts[row + 1]; i++) {
    const hasTheme = codes.size ? codes.has(passages.codes[i]) : Boolean(tone);
    if (!hasTheme || (tone && passages.tones[i] !== tone)) continue;
    marks.push([...passages.spans.map((offsets) => offsets[i]), `passage ${toneClass(i)}`]);
  }
  return marks;
}

/**
 * Return a function that makes a row's entry, with the search and the chosen themes highlighted.
 */
export function entryMaker(options = {}) {
  const query = chosenQuery();
  const getQuery = ({ role, name }) =>
    role === "metadata" ? parseQuery(chosen(`has.${name}`)) : query;
  const codes = new Set(chosenThemes().map(({ index }) => index));
  const hasPassages = documents.isMultilabel && "spans" in passages;
  const marks = (row) => (hasPassages ? chosenPassages(row, codes, chosenTone()?.tone) : []);
  return (row) => entry(row, { getQuery, passages: marks(row), ...options });
}

const onTheme = (theme, event) =>
  chosenView() === "map" ? pickGroup(theme, event) : openGroup(theme);

function showPicked(row) {
  const close = button("close", { class: "link", onclick: () => choose({ doc: "" }) }, "Close");
  setChildren(
    byId("picked"),
    row >= 0 && [
      element(
        "div",
        { class: "bar note" },
        element("b", { class: "grow" }, "Selected text"),
        close,
      ),
      element("ol", {}, entryMaker({ isOpen: true, onTheme })(row)),
    ],
  );
  if (row >= 0) byId("picked").scrollIntoView({ block: "nearest" });
}

export function showTexts(selected) {
  const [order, picked] = [chosenOrder(), pickedRow()];
  const key = `${selected.key} ${order.key}`;
  const isSameList = listed.key === key;
  if (!isSameList || picked !== listed.picked) showPicked(picked);
  listed = { key, picked, rows: isSameList ? listed.rows : sortedRows(selected) };
  if (isSameList) return;
  const { length } = listed.rows;
  byId("n-texts").textContent = length ? count(length, "text") : "No text matches";
  byId("download").disabled = !length;
  setValue(byId("sort"), order.key);
  setValue(byId("tone"), chosenTone()?.key ?? "");
  listTexts(key, listed.rows, entryMaker({ onTheme }));
}

byId("sort").append(...ORDERS.map(({ key, label }) => option(key, label)));
byId("sort").onchange = ({ target }) => choose({ sort: target.value });
byId("tone").hidden = !hasTones;
byId("tone").append(
  option("", "Any tone"),
  ...TONES.map(({ key, label }) => option(key, `${label} only`)),
);
byId("tone").onchange = ({ target }) => choose({ tone: target.value });
byId("download").onclick = () => downloadTexts(listed.rows);
addEventListener("keydown", ({ key }) => key === "Escape" && chosen("doc") && choose({ doc: "" }));
