import { html } from "../lib/html.js";
import { Store, useStore } from "../lib/store.js";

const message = new Store("");
let timer = 0;

/**
 * Says for a few seconds what an action did.
 * @param {string} text
 */
export function toast(text) {
  message.set(text);
  clearTimeout(timer);
  timer = window.setTimeout(() => message.set(""), 6000);
}

export function Toast() {
  const text = useStore(message);
  return html`<div id="toast" role="status">${text && html`<p>${text}</p>`}</div>`;
}
