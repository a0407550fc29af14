// The entry point of the document map. The current view is redrawn when the state changes.

import { byId, setChildren } from "../common/dom.js";
import { whole } from "../common/format.js";
import { makeTabs, showView } from "../common/navigation.js";
import { startSearch } from "../common/search.js";
import { startPage } from "../common/shell.js";
import { subscribe } from "../common/state.js";
import { documents, nRows } from "../common/store.js";
import { changesView } from "./changes_view.js";
import { showFilters } from "./filters.js";
import { chosenGroups } from "./groups.js";
import { showMap } from "./map_view.js";
import { overview } from "./overview.js";
import { makePrintout } from "./printout.js";
import { baseSelection, selection } from "./selection.js";
import { showStatus } from "./status.js";
import { showTexts } from "./texts.js";
import { showThemeList } from "./theme_list.js";
import { themeView } from "./theme_view.js";
import { chosenView, TABS } from "./views.js";

const PAGES = { overview, theme: themeView, changes: changesView };

function draw(view, isRestored) {
  const [base, selected] = [baseSelection(), selection()];
  showStatus(view in PAGES ? base : selected, view);
  showFilters();
  setChildren(byId("page"), PAGES[view]?.(base));
  if (view === "map") {
    showThemeList(base);
    showMap(selected, isRestored);
  }
  if (["theme", "map", "texts"].includes(view)) showTexts(selected);
}

const sampleNotice =
  documents.total > nRows &&
  `This page holds a sample of ${whole(nRows)} of ${whole(documents.total)} texts. ` +
    "Its counts, search and CSV cover only the sample.";

makeTabs(TABS);
startSearch();
startPage(makePrintout, sampleNotice);
subscribe(({ isRestored }) => {
  const view = chosenView();
  const [group] = chosenGroups();
  const ofTheme = view === "theme" && { tab: "overview", place: `${group.level} ${group.key}` };
  showView({ view, isRestored, ...ofTheme }, () => draw(view, isRestored));
});
