/** @import { ComponentChildren } from "preact" */
import htm from "htm";
import { h } from "preact";

/**
 * Templates hold plain elements only. A view is called as a function, or through `h` if it has state, so that its
 * arguments are type-checked. Whatever is put into a template stays text.
 * @typedef {ComponentChildren} View
 * @type {(strings: TemplateStringsArray, ...values: unknown[]) => View}
 */
export const html = /** @type {typeof htm.default} */ (/** @type {unknown} */ (htm)).bind(h);

/**
 * Makes a submit handler that passes on a reader of the form's trimmed fields.
 * @param {(field: (name: string) => string) => unknown} act
 */
export function onSubmit(act) {
  return (/** @type {SubmitEvent & {currentTarget: HTMLFormElement}} */ event) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    act((name) => String(data.get(name) ?? "").trim());
  };
}

/**
 * Makes a handler that passes on a field's value.
 * @param {(value: string) => unknown} act
 */
export function onValue(act) {
  return (/** @type {{currentTarget: {value: string}}} */ event) => act(event.currentTarget.value);
}
