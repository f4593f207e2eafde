/** @import { Failure } from "../api/request.js" */
/** @import { View } from "../lib/html.js" */
import { useState } from "preact/hooks";
import { news } from "../api/live.js";
import { asFailure } from "../api/request.js";
import { html, onSubmit } from "../lib/html.js";

/** @typedef {(name: string) => string} Fields */

/**
 * @param {string} title
 * @param {{name: string, required?: boolean, placeholder?: string, defaultValue?: string | null, type?: string, step?: number, autofocus?: boolean}} input
 * @param {string} [help]
 */
export const textField = (title, input, help) => html`
  <label class="field">
    <span>${title}</span>
    <input autocomplete="off" autocapitalize="off" spellcheck=${false} ...${input} />
    ${help && html`<small>${help}</small>`}
  </label>`;

/**
 * @param {[value: string, text: string][]} choices
 * @param {string | null} chosen
 */
export const options = (choices, chosen) => choices.map(([value, text]) => html`<option value=${value} selected=${value === (chosen ?? "")}>${text}</option>`);

/**
 * @param {string} title
 * @param {string} name
 * @param {[value: string, text: string][]} choices
 * @param {string | null} chosen
 */
export const choiceField = (title, name, choices, chosen) => html`
  <label class="field"><span>${title}</span><select name=${name}>${options(choices, chosen)}</select></label>`;

export const reasonField = () => textField("Reason", { name: "reason" }, "Optional. It is kept in the audit log.");

/**
 * Runs a form's action, one at a time, and keeps its failure for the form to show.
 * @param {(field: Fields) => Promise<unknown>} act
 */
export function useSubmission(act) {
  const [state, setState] = useState(/** @type {{busy: boolean, failure?: Failure}} */ ({ busy: false }));
  const submit = onSubmit(async (field) => {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await act(field);
      setState({ busy: false });
    } catch (thrown) {
      setState({ busy: false, failure: asFailure(thrown) });
    }
    news.set(null);
  });
  return { ...state, submit };
}

/**
 * A busy button is not disabled, since that would take the keyboard's focus from it.
 * @param {View} text
 * @param {boolean} busy
 * @param {boolean} [grave]
 */
export const submitButton = (text, busy, grave) => html`<button type="submit" class=${grave ? "grave" : "primary"} aria-disabled=${busy}>${text}</button>`;
