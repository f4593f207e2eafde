import { html } from "../lib/html.js";
import { Store, useStore } from "../lib/store.js";

// Each message is a new object, so that the same words twice are announced twice.
const message = new Store({ text: "" });
let timer = 0;

/**
 * Says for a few seconds what an action did.
 * @param {string} text
 */
export function toast(text) {
  message.set({ text });
  clearTimeout(timer);
  timer = window.setTimeout(() => message.set({ text: "" }), 6000);
}

export function Toast() {
  const shown = useStore(message);
  return html`<div id="toast" role="status">${shown.text && html`<p key=${shown}>${shown.text}</p>`}</div>`;
}
