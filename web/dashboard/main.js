/** @import { Failure } from "./api/request.js" */
import { h, render } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { followNews } from "./api/live.js";
import { asFailure, viewer } from "./api/request.js";
import { resumeSession, signIn } from "./api/session.js";
import { html } from "./lib/html.js";
import { address, amend, pathTo, segments } from "./lib/router.js";
import { Store, useStore } from "./lib/store.js";
import { AuditPage } from "./pages/audit.js";
import { QueueFrame } from "./pages/queue_frame.js";
import { QueuesPage } from "./pages/queues.js";
import { RunnersPage } from "./pages/runners.js";
import { SearchPage } from "./pages/search.js";
import { SignInPage } from "./pages/sign_in.js";
import { WebhookPage, WebhooksPage } from "./pages/webhooks.js";
import { Dialog } from "./parts/dialog.js";
import { empty, missing } from "./parts/layout.js";
import { Toast } from "./parts/toast.js";
import { TopBar } from "./parts/top_bar.js";

const linkFailure = new Store(/** @type {Failure | undefined} */ (undefined));

function page() {
  const [section = "queues", queue, ...rest] = segments() ?? ["?"];
  if (section === "queues") return queue ? h(QueueFrame, { name: queue, rest, key: queue }) : h(QueuesPage, {});
  if (section === "runners") return h(RunnersPage, {});
  if (section === "audit") return h(AuditPage, {});
  if (section === "outgoing-webhooks") return queue ? h(WebhookPage, { name: queue, key: queue }) : h(WebhooksPage, {});
  if (section === "search") return h(SearchPage, {});
  return missing("page at", address.value.pathname);
}

function Dashboard() {
  const { pathname } = useStore(address);
  useEffect(() => {
    const signedOut = new AbortController();
    linkFailure.set(undefined);
    followNews(signedOut.signal);
    return () => signedOut.abort();
  }, []);
  // A new page starts at its top, for the eye and for the keyboard, as it would after a load.
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const firstPath = useRef(pathname);
  useLayoutEffect(() => {
    if (pathname === firstPath.current) return;
    firstPath.current = "";
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [pathname]);
  return html`${h(TopBar, {})}<main ref=${main} tabindex="-1">${page()}</main>${h(Dialog, {})}${h(Toast, {})}`;
}

function App() {
  const [signedIn, failure] = [useStore(viewer), useStore(linkFailure)];
  if (signedIn === undefined) return html`<main class="gate loading">${empty("Waiting for the server…")}</main>`;
  return signedIn ? h(Dashboard, { key: signedIn.actor }) : h(SignInPage, { linkFailure: failure });
}

/** Uses the code of a sign-in link, having taken it out of the address bar and the history. */
async function redeemLink() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", pathTo([]));
  amend(pathTo([]));
  if (code) await signIn({ code }).catch((thrown) => linkFailure.set(asFailure(thrown)));
}

// The icon's address is relative to the page's first, which the router changes.
document.querySelector("link[rel=icon]")?.setAttribute("href", pathTo(["explorer", "icon.svg"]));
render(h(App, {}), document.body);
if (segments()?.[0] === "sign-in") await redeemLink();
await resumeSession();
