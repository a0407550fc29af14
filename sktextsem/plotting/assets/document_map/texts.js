// The paginated list of selected documents. A document that was clicked on a map is shown above it.

import { choose, chosen } from "../common/address.js";
import { button, byId, element, option, setChildren, setValue } from "../common/dom.js";
import { entry } from "../common/entry.js";
import { whole } from "../common/format.js";
import { themeTag } from "../common/markers.js";
import { documents, themes } from "../common/store.js";
import { wordList } from "./cards.js";
import { download } from "./csv.js";
import { chosenGroups, chosenThemes, pickGroup } from "./groups.js";
import { chosenOrder, ORDERS, sortedRows } from "./order.js";
import { timeColumns } from "./periods.js";
import { getSearchTerms } from "./search.js";
import { trendCharts } from "./trend.js";

const FIRST_PAGE = 30;
const NEXT_PAGE = 100;

const list = byId("entries");
let listed = { selected: null, order: null, rows: [] };
let shownPick = -1;

export const pickedRow = () =>
  chosen("doc") ? documents.position.indexOf(Number(chosen("doc"))) : -1;

function showMore(n) {
  const start = list.childElementCount;
  const rows = [...listed.rows.slice(start, start + n)];
  list.append(...rows.map((row) => entry(row, { getSearchTerms, onTheme: pickGroup })));
  const nLeft = listed.rows.length - list.childElementCount;
  byId("more").hidden = !nLeft;
  byId("more").textContent = `Show more (${whole(nLeft)} left)`;
  return list.children[start];
}

/** Describe the selection: the words of its theme, if it has only one, and its trend chart. */
function showAbout(selected) {
  const [group, ...others] = chosenGroups();
  const theme = group?.level === "theme" && !others.length ? group : null;
  const charted = theme ?? { members: group ? chosenThemes() : themes };
  const hasTrend = timeColumns.length > 0 && !selected.isAll && selected.rows.length > 0;
  setChildren(
    byId("about"),
    theme && [element("h3", {}, themeTag(theme)), wordList(theme)],
    hasTrend && trendCharts(selected, [charted])(charted),
    !selected.rows.length && element("p", {}, "No document matches."),
  );
}

function showPicked() {
  const row = pickedRow();
  if (row === shownPick) return;
  shownPick = row;
  const close = button("close", { class: "link", onclick: () => choose({ doc: "" }) }, "Close");
  setChildren(
    byId("picked"),
    row >= 0 && [
      element("div", { class: "bar note" }, element("b", { class: "grow" }, "On the map"), close),
      element("ol", {}, entry(row, { getSearchTerms, isOpen: true, onTheme: pickGroup })),
    ],
  );
  if (row >= 0) byId("text-scroll").scrollTop = 0;
}

export function showTexts(selected) {
  const order = chosenOrder();
  showAbout(selected);
  showPicked();
  if (listed.selected === selected && listed.order === order) return;
  listed = { selected, order, rows: sortedRows(selected) };
  setValue(byId("sort"), order.key);
  byId("download").disabled = !listed.rows.length;
  setChildren(list);
  showMore(FIRST_PAGE);
  byId("text-scroll").scrollTop = 0;
}

byId("sort").append(...ORDERS.map(({ key, label }) => option(key, label)));
byId("sort").onchange = ({ target }) => choose({ sort: target.value });
byId("download").onclick = () => download(listed.rows);
byId("more").onclick = () => {
  // The button moves far down or disappears, so move the focus to the first new text.
  showMore(NEXT_PAGE).querySelector("button").focus({ preventScroll: true });
};
addEventListener("keydown", ({ key }) => key === "Escape" && chosen("doc") && choose({ doc: "" }));
