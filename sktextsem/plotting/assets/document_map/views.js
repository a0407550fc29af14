// The views of the page, and which one the reader has chosen.

import { choose, chosen } from "../common/state.js";
import { chosenGroups, NO_GROUP } from "./groups.js";
import { timeColumns } from "./periods.js";

// The first two describe all the themes, so they end a choice of some.
export const TABS = [
  { key: "overview", label: "Themes", changes: { ...NO_GROUP, view: "" } },
  timeColumns.length > 0 && {
    key: "changes",
    label: "What changed",
    changes: { ...NO_GROUP, view: "changes" },
  },
  { key: "map", label: "Map" },
  { key: "texts", label: "Texts" },
].filter(Boolean);

/** Return the key of a tab, or "theme" for the view of one theme or parent. */
export function chosenView() {
  if (TABS.some(({ key }) => key === chosen("view"))) return chosen("view");
  return ["overview", "theme"][chosenGroups().length] ?? "texts";
}

/** Open the view of a theme or a parent. */
export function openGroup({ level, key }) {
  choose({ ...NO_GROUP, view: "", [level]: [key] });
}
