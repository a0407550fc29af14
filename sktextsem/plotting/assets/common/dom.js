// Helpers that build DOM elements. Strings become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

const truthy = (children) => children.flat(Infinity).filter(Boolean);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null) node.setAttribute(name, value);
  }
  node.append(...truthy(children));
  return node;
}

export function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svgElement(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Make a button. `setChildren` uses `key` to restore the focus after the button is replaced. */
export function button(key, attributes, ...children) {
  return element("button", { type: "button", "data-key": key, ...attributes }, ...children);
}

export const note = (...children) => element("p", { class: "note" }, ...children);

/** Wrap the user's text in <bdi>, so that right-to-left text does not reorder its neighbours. */
export const isolated = (...children) => element("bdi", {}, ...children);

/**
 * Replace a node's children. If one had the focus, focus the new element with the same key, or else
 * the enclosing pane.
 */
export function setChildren(node, ...children) {
  const focused = node.contains(document.activeElement) ? document.activeElement : null;
  node.replaceChildren(...truthy(children));
  if (!focused) return;
  const keyed = [...node.querySelectorAll("[data-key]")];
  const replacement = keyed.find(({ dataset }) => dataset.key === focused.dataset.key);
  (replacement ?? node.closest("[tabindex]"))?.focus({ preventScroll: true });
}

/** Set a field's value only if it differs, since setting it moves the caret. */
export function setValue(field, value) {
  if (field.value !== value) field.value = value;
}

export const option = (value, label) => element("option", { value }, label);

/** Make a labelled menu of `choices`, each a [value, label], that calls `onChoose(value)`. */
export function menu(label, choices, current, onChoose) {
  const onchange = ({ target }) => onChoose(target.value);
  const options = choices.map((choice) => option(...choice));
  const select = element("select", { class: "control", "data-key": label, onchange }, options);
  select.value = current;
  return element("label", { class: "menu" }, element("span", {}, label), select);
}
