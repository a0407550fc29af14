// The entry point of the topic browser. Every pane is redrawn when the state changes.

import { content } from "../common/content.js";
import { whole } from "../common/format.js";
import { makeTabs, showView } from "../common/navigation.js";
import { startSearch } from "../common/search.js";
import { startPage } from "../common/shell.js";
import { chosen, subscribe } from "../common/state.js";
import { documents, nRows } from "../common/store.js";
import { showBars } from "./bars.js";
import { chooseTerm, chooseTopic, chosenTerm, chosenTopic } from "./choice.js";
import { followTopic, showCircles } from "./circles.js";
import { makePrintout } from "./printout.js";
import { showSuggestions } from "./suggestions.js";
import { showTexts } from "./texts.js";
import { showTopics } from "./topic_list.js";

// A phone shows one pane at a time, and a wider screen shows them all.
const phone = matchMedia("(max-width: 700px)");
const TABS = [
  { key: "topics", label: "Topics" },
  { key: "map", label: "Map" },
  { key: "words", label: "Words" },
  nRows > 0 && { key: "texts", label: "Texts" },
].filter(Boolean);

/** Return the tab that the reader has pressed, or else the one that shows the latest choice. */
function chosenView() {
  if (!phone.matches) return "all";
  if (TABS.some(({ key }) => key === chosen("view"))) return chosen("view");
  if (!chosenTopic()) return "topics";
  return chosenTerm() !== null && content.wordIndex ? "texts" : "words";
}

function draw({ isRestored }) {
  showView({ view: chosenView(), isRestored }, () => {
    followTopic(isRestored);
    for (const show of [showSuggestions, showTopics, showCircles, showBars, showTexts]) show();
  });
}

const sampleNotice =
  content.wordIndex &&
  documents.total > nRows &&
  `This page lists and searches a sample of ${whole(nRows)} of ${whole(documents.total)} texts.`;

makeTabs(TABS);
startSearch();
startPage(makePrintout, sampleNotice);
subscribe(draw);
phone.onchange = () => draw({ isRestored: true });

// Escape clears the word first, then the topic. In a search box with text, it clears only the text.
addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape" || (target.type === "search" && target.value)) return;
  if (chosenTerm() === null) chooseTopic(null);
  else chooseTerm(null);
});
