// The document map: every pane follows the address.

import { follow } from "../common/address.js";
import { open } from "../common/shell.js";
import { showControls } from "./controls.js";
import { showFilters } from "./filters.js";
import { report } from "./report.js";
import { selection } from "./selection.js";
import { showTexts } from "./texts.js";
import { showThemes } from "./theme_list.js";
import { showView } from "./views.js";

open(report);
follow(() => {
  const selected = selection();
  for (const show of [showControls, showFilters, showThemes, showView, showTexts]) show(selected);
});
