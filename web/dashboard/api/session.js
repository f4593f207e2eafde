import { sleep } from "../lib/clock.js";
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

/** @param {"enqueue" | "remove" | "priority.manage" | "pause" | "freeze" | "enablement.manage" | "checks.override" | "admin"} permission */
export const may = (permission) => viewer.value?.permissions.includes(`merge_queue.${permission}`) ?? false;
