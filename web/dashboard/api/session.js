import { sleep } from "../lib/clock.js";
import { segments } from "../lib/router.js";
import { whoami } from "./generated.js";
import { ask, Failure, send, viewer } from "./request.js";

/** Finds out who is signed in, however long the server takes to come up. */
export async function resumeSession() {
  while (viewer.value === undefined) {
    try {
      viewer.set((await ask(whoami, {})).viewer);
    } catch {
      if (viewer.value === undefined) await sleep(1000);
    }
  }
}

/** @param {{token: string} | {code: string}} proof */
export async function signIn(proof) {
  await send("POST", "session", proof);
  const answer = await ask(whoami, {}).catch((/** @type {Failure} */ failure) => {
    throw failure.code === "UNAUTHENTICATED" ? new Failure("The browser did not keep the session's cookie. Allow cookies for this site.") : failure;
  });
  viewer.set(answer.viewer);
}

export async function signOut() {
  await send("DELETE", "session", {});
  viewer.set(null);
}

/** @typedef {{oidc: boolean, failure?: {message: string, hint?: string, tenants?: string[]}}} SignInOptions */

/** Asks how people sign in here, and why the last try at the identity provider failed, which is told only once. */
export const signInOptions = async () => /** @type {SignInOptions} */ (await send("GET", "session"));

/**
 * Whether the viewer has a permission, throughout the tenant or on the queue whose page is open.
 * @param {"enqueue" | "remove" | "priority.manage" | "pause" | "freeze" | "breakglass" | "enablement.manage" | "checks.override" | "admin" | "site.admin"} permission
 */
export function may(permission) {
  const [section, queue] = segments() ?? [];
  const here = viewer.value?.grants.filter((grant) => section === "queues" && grant.queue === queue) ?? [];
  return [viewer.value, ...here].some((holder) => holder?.permissions.includes(`merge_queue.${permission}`));
}
