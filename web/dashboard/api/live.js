/** @import { FollowLogResult } from "./types.js" */
import { sleep } from "../lib/clock.js";
import { root } from "../lib/router.js";
import { Store } from "../lib/store.js";
import { followLog, readModelPositions } from "./generated.js";
import { ask } from "./request.js";

/** @typedef {"connecting" | "live" | "lost"} Connection */
export const connection = new Store(/** @type {Connection} */ ("connecting"));

/** The queues that have just changed, or null when anything may have. Views then ask again for what they show. */
export const news = new Store(/** @type {Set<string | null> | null} */ (null));

// The server pings every 15 seconds, so a longer silence is a dead connection that nobody closed.
const silenceMs = 40_000;
const longestRetryMs = 5000;

/**
 * Follows the log until the signal. It uses a WebSocket because a browser allows only six HTTP streams to a server,
 * and people keep many tabs open.
 * @param {AbortSignal} signal
 */
export async function followNews(signal) {
  connection.set("connecting");
  let retryMs = 0;
  while (!signal.aborted) {
    try {
      // Subscribing from where the read models are leaves no gap between what views read and what they hear of.
      await listen(await readModelPosition(), signal, () => {
        retryMs = 0;
        connection.set("live");
        news.set(null);
      });
    } catch {
      // The server is down, or the session has ended, which aborts the signal.
    }
    if (signal.aborted) return;
    connection.set("lost");
    retryMs = Math.min(retryMs * 2 + 250, longestRetryMs);
    await sleep(retryMs * (0.5 + Math.random() / 2));
  }
}

const readModelPosition = async () => (await ask(readModelPositions, {})).server.readPosition;

/**
 * Speaks graphql-transport-ws until the socket ends.
 * @param {string | null} after
 * @param {AbortSignal} signal
 * @param {() => void} onLive
 * @returns {Promise<void>}
 */
function listen(after, signal, onLive) {
  signal.throwIfAborted();
  return new Promise((resolve) => {
    const socket = new WebSocket(new URL("graphql", root).href.replace(/^http/, "ws"), "graphql-transport-ws");
    const say = (/** @type {object} */ message) => socket.send(JSON.stringify(message));
    const end = () => {
      clearTimeout(watchdog);
      signal.removeEventListener("abort", end);
      socket.close();
      resolve();
    };
    let watchdog = setTimeout(end, silenceMs);
    signal.addEventListener("abort", end);
    socket.onclose = end;
    socket.onopen = () => say({ type: "connection_init" });
    socket.onmessage = ({ data }) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(end, silenceMs);
      /** @type {{type: string, payload?: {data?: FollowLogResult}}} */
      const { type, payload } = JSON.parse(data);
      if (type === "connection_ack") {
        say({ type: "subscribe", id: "log", payload: { query: followLog.text, variables: { after } } });
        onLive();
      } else if (type === "ping") say({ type: "pong" });
      else if (type === "next" && payload?.data) hear(payload.data.events);
      else if (type !== "pong") end();
    };
  });
}

/** @type {{queues: Set<string | null>, position: string} | null} */
let unannounced = null;

/**
 * Gathers a burst of events into one piece of news, and holds it until the read models have caught up with it.
 * @param {FollowLogResult["events"]} event
 */
async function hear({ queue, position }) {
  if (unannounced) {
    unannounced.queues.add(queue);
    unannounced.position = position;
    return;
  }
  const burst = { queues: new Set([queue]), position };
  unannounced = burst;
  await sleep(150);
  unannounced = null;
  for (let waitMs = 50; waitMs < 2000; waitMs *= 2) {
    const reached = await readModelPosition().catch(() => null);
    if (reached === null || reached >= burst.position) break;
    await sleep(waitMs);
  }
  news.set(burst.queues);
}

document.addEventListener("visibilitychange", () => document.hidden || news.set(null));
