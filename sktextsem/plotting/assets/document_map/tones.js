// Complaints and praise. A passage's tone is -1, 0 or 1, as `classify_tones` in Python gives it.

import { chosen } from "../common/state.js";
import { passages } from "../common/store.js";

export const hasTones = "tones" in passages;

export const COMPLAINTS = { tone: -1, key: "negative", label: "Complaints" };
export const PRAISE = { tone: 1, key: "positive", label: "Praise" };
export const TONES = hasTones ? [COMPLAINTS, PRAISE] : [];

/** Return the one of `TONES` to which the reader has limited the texts, if any. */
export const chosenTone = () => TONES.find(({ key }) => key === chosen("tone"));

/** Return the class that gives a passage the colour of its tone. */
export const toneClass = (passage) =>
  TONES.find(({ tone }) => tone === passages.tones[passage])?.key ?? "neutral";
