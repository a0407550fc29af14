// Long lists of themes show their first items, and more when the reader asks.

import { button } from "./dom.js";
import { whole } from "./format.js";
import { adjust, chosen } from "./state.js";

const N_NEXT = 50;

const listButtons = () => [...document.querySelectorAll("main button[data-key]")];

/**
 * Return the `limit` of the list whose length is in the state under `name`, and a function that
 * makes the button that raises it.
 */
export function listLimit(name, nFirst, noun = "themes") {
  const limit = Math.max(Number.parseInt(chosen(name), 10) || 0, nFirst);
  const onclick = () => {
    const earlier = new Set(listButtons().map(({ dataset }) => dataset.key));
    adjust({ [name]: limit + N_NEXT });
    // The button moves far down or disappears, so move the focus to the first new theme.
    listButtons()
      .find(({ dataset }) => !earlier.has(dataset.key))
      ?.focus({ preventScroll: true });
  };
  const moreButton = (nLeft) =>
    nLeft > 0 &&
    button(
      `more ${name}`,
      { class: "control more-themes", onclick },
      `Show more ${noun} (${whole(nLeft)} left)`,
    );
  return { limit, moreButton };
}
