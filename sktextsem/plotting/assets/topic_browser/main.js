// The topic browser: every pane follows the address.

import { follow } from "../common/address.js";
import { open } from "../common/shell.js";
import { showBars } from "./bars.js";
import { chooseTerm, chooseTopic, chosenTerm } from "./choice.js";
import { showCircles } from "./circles.js";
import { report } from "./report.js";
import { showTexts } from "./texts.js";
import { showTopics } from "./topic_list.js";
import { listenToSearch } from "./word_search.js";

open(report);
listenToSearch();
follow(() => {
  for (const show of [showTopics, showCircles, showBars, showTexts]) show();
});

// Escape undoes the word first, then the topic. In a search with text, it only clears that.
addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape" || (target.type === "search" && target.value)) return;
  if (chosenTerm() === null) chooseTopic(null);
  else chooseTerm(null);
});
