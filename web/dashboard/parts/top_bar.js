import { connection } from "../api/live.js";
import { asFailure, viewer } from "../api/request.js";
import { may, signOut } from "../api/session.js";
import { label } from "../lib/format.js";
import { html, onSubmit } from "../lib/html.js";
import { address, go, pathTo, segments } from "../lib/router.js";
import { useStore } from "../lib/store.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

export const brand = () => html`<a class="brand" href=${pathTo([])}><img src=${pathTo(["explorer", "icon.svg"])} alt="" />Interlock</a>`;

const connectionTexts = { connecting: "Connecting", live: "Live", lost: "Disconnected" };

addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.closest("input, select, textarea, dialog");
  if (event.key !== "/" || typing || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  document.getElementById("quick-search")?.focus();
});

function viewerName() {
  const { actor = "", tenant = "default" } = viewer.value ?? {};
  return actor.replace(/^oidc:/, "") + (tenant === "default" ? "" : ` in ${tenant}`);
}

export function TopBar() {
  useStore(address);
  const state = useStore(connection);
  const [section = "queues", queue] = segments() ?? [];
  const search = onSubmit((field) => go(pathTo(["search"], { q: field("q"), queue: section === "queues" ? queue : null })));
  const leave = () => signOut().catch((thrown) => toast(`You are still signed in: ${asFailure(thrown).message}`));
  return html`
    <header class="top">
      <button class="skip" onClick=${() => document.querySelector("main")?.focus()}>Skip to the content</button>
      ${brand()}
      <nav aria-label="Sections">
        <a href=${pathTo([])} aria-current=${section === "queues" && "page"}>Queues</a>
        <a href=${pathTo(["runners"])} aria-current=${section === "runners" && "page"}>Runners</a>
        <a href=${pathTo(["audit"])} aria-current=${section === "audit" && "page"}>Audit</a>
        ${may("admin") && html`<a href=${pathTo(["outgoing-webhooks"])} aria-current=${section === "outgoing-webhooks" && "page"}>Webhooks</a>`}
        <a href=${pathTo(["explorer"])} target="_blank">API</a>
      </nav>
      <form role="search" onSubmit=${search}>
        ${icon("search")}
        <input id="quick-search" name="q" type="search" aria-label="Search" placeholder="Change, commit, tree or state" autocomplete="off" />
        <kbd aria-hidden="true">/</kbd>
      </form>
      <span id="connection" class=${state} role="status">${connectionTexts[state]}</span>
      <span id="viewer" title=${label(viewer.value?.role ?? "roles on single queues")}>${viewerName()}</span>
      <button class="small plain" onClick=${leave}>Sign out</button>
    </header>
    ${state === "lost" && html`<p id="disconnected" role="alert">${icon("alert")}Disconnected from the server, so this page may be out of date. Reconnecting…</p>`}`;
}
