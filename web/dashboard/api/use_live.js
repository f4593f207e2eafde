/** @import { Failure } from "./request.js" */
/** @import { Operation } from "./types.js" */
import { useEffect, useState } from "preact/hooks";
import { sleep } from "../lib/clock.js";
import { news } from "./live.js";
import { asFailure, ask, offline } from "./request.js";

/**
 * @template T
 * @typedef {{data?: T, failure?: Failure}} Answer Neither is there until the first answer.
 */

/**
 * @typedef {object} Refreshing
 * @property {string} [queue] Only news of this queue matters.
 * @property {number} [paceMs] The least time between two requests.
 * @property {number} [idleMs] The most, for what changes without an event, such as health and estimates.
 * @property {boolean} [once] The answer cannot change.
 */

/**
 * Keeps a query's answer current. When its variables change, the old answer stays until the new one comes.
 * @template Result, Variables
 * @param {Operation<Result, Variables>} operation
 * @param {NoInfer<Variables>} variables
 * @param {Refreshing} [refreshing]
 * @returns {Answer<Result>}
 */
export function useLive(operation, variables, refreshing) {
  return useAnswer((signal) => ask(operation, variables, signal), operation.name + JSON.stringify(variables), refreshing);
}

/**
 * Is useLive for an answer that takes several requests. The key says when `load` asks another question.
 * @template T
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {string} key
 * @param {Refreshing} [refreshing]
 * @returns {Answer<T>}
 */
export function useAnswer(load, key, { queue, paceMs = 400, idleMs = 15_000, once = false } = {}) {
  const [answer, setAnswer] = useState(/** @type {Answer<T>} */ ({}));
  useEffect(() => {
    const unmounted = new AbortController();
    const { signal } = unmounted;
    const refresh = async () => {
      try {
        const data = await load(signal);
        if (!signal.aborted) setAnswer({ data });
        return true;
      } catch (thrown) {
        const failure = asFailure(thrown);
        const passing = failure.code === offline || failure.code === "UNAVAILABLE";
        if (!signal.aborted) setAnswer((old) => ({ data: passing ? old.data : undefined, failure }));
        return false;
      }
    };
    (async () => {
      for (let first = true; !signal.aborted; first = false) {
        const due = Promise.all([nextNews(queue, idleMs), sleep(paceMs)]);
        if ((first || !document.hidden) && (await refresh()) && once) return;
        await due;
      }
    })();
    return () => unmounted.abort();
  }, [key, once, idleMs]);
  return answer;
}

/**
 * @param {string | undefined} queue
 * @param {number} idleMs
 * @returns {Promise<void>}
 */
function nextNews(queue, idleMs) {
  return new Promise((resolve) => {
    const done = () => {
      unfollow();
      clearTimeout(timer);
      resolve();
    };
    const unfollow = news.follow(() => {
      if (!queue || !news.value || news.value.has(queue)) done();
    });
    const timer = setTimeout(done, idleMs);
  });
}
