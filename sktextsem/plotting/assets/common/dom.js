// Making elements. Strings become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat().filter(Boolean);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

export function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Make a button. Its `key` lets `refill` give the focus back to it. */
export function button(key, attributes, ...children) {
  return element("button", { type: "button", "data-key": key, ...attributes }, ...children);
}

export const note = (...children) => element("p", { class: "note" }, ...children);

/** Hold a user's text, so that its direction does not reorder what stands beside it. */
export const isolated = (...children) => element("bdi", {}, ...children);

/** Replace a node's children. The focus stays on the same key, or else in the same pane. */
export function refill(node, ...children) {
  const focused = node.contains(document.activeElement) ? document.activeElement : null;
  node.replaceChildren(...present(children));
  if (!focused) return;
  const keyed = [...node.querySelectorAll("[data-key]")];
  const twin = keyed.find(({ dataset }) => dataset.key === focused.dataset.key);
  (twin ?? node.closest("[tabindex]"))?.focus({ preventScroll: true });
}

/** Set a field's value, but leave the caret alone if it is right already. */
export function setValue(field, value) {
  if (field.value !== value) field.value = value;
}

export const option = (value, label) => element("option", { value }, label);
