/** @import { View } from "../lib/html.js" */
/** @import { Fields } from "./forms.js" */
import { h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { html } from "../lib/html.js";
import { address } from "../lib/router.js";
import { Store, useStore } from "../lib/store.js";
import { submitButton, useSubmission } from "./forms.js";
import { problem } from "./layout.js";
import { toast } from "./toast.js";

/**
 * Something that the viewer may do. It is confirmed in a dialog, which the live page beneath cannot move or close.
 * @typedef {object} Action
 * @property {string} verb
 * @property {string} subject
 * @property {string} effect
 * @property {View} [fields]
 * @property {boolean} [grave]
 * @property {(field: Fields) => Promise<string>} run Returns what to tell the viewer.
 */

const asked = new Store(/** @type {Action | null} */ (null));
address.follow(() => asked.set(null));

/**
 * @param {Action} action
 * @param {string} [kind]
 */
export const actionButton = (action, kind) => html`
  <button key=${action.verb} class=${kind} aria-label="${action.verb} ${action.subject}" onClick=${() => asked.set(action)}>${action.verb}</button>`;

export function Dialog() {
  const action = useStore(asked);
  useLayoutEffect(() => () => asked.set(null), []);
  return action && h(OpenDialog, { action, key: action });
}

/** @param {{action: Action}} props */
function OpenDialog({ action }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  const { busy, failure, submit } = useSubmission(async (field) => {
    const outcome = await action.run(field);
    close();
    toast(outcome);
  });
  return html`
    <dialog ref=${dialog} aria-labelledby="dialog-title" onClose=${() => asked.value === action && asked.set(null)}>
      <form onSubmit=${submit}>
        <h2 id="dialog-title">${action.verb} ${action.subject}</h2>
        <p class="quiet">${action.effect}</p>
        ${action.fields}
        ${failure && problem(failure)}
        <footer><button type="button" onClick=${close}>Cancel</button>${submitButton(action.verb, busy, action.grave)}</footer>
      </form>
    </dialog>`;
}
