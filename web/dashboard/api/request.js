/** @import { Operation, WhoamiResult } from "./types.js" */
import { noteServerDate } from "../lib/clock.js";
import { root } from "../lib/router.js";
import { Store } from "../lib/store.js";

/**
 * Who is signed in: null for nobody, and undefined until that is known.
 * @type {Store<WhoamiResult["viewer"] | null | undefined>}
 */
export const viewer = new Store(/** @type {WhoamiResult["viewer"] | null | undefined} */ (undefined));

/** The code of a request that got no answer from Interlock. */
export const offline = "OFFLINE";

const patienceMs = { query: 60_000, mutation: 15 * 60_000 };

export class Failure extends Error {
  /**
   * @param {string} message
   * @param {{code?: string, hint?: string}} [extensions]
   */
  constructor(message, { code = "INTERNAL", hint = "" } = {}) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

/** @param {unknown} thrown */
export const asFailure = (thrown) => (thrown instanceof Failure ? thrown : new Failure(String(thrown)));

/**
 * Sends JSON, and returns the answer's data or throws its first error.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<unknown>}
 */
export async function send(method, path, body, signal) {
  /** @type {{data?: unknown, errors?: {message: string, extensions?: {code?: string, hint?: string}}[]}} */
  let answer;
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(new URL(path, root), { method, headers, body: JSON.stringify(body), signal });
    noteServerDate(response.headers.get("Date"));
    answer = response.status === 204 ? {} : await response.json();
  } catch {
    throw new Failure("The server did not answer.", { code: offline });
  }
  const [error] = answer.errors ?? [];
  if (error) throw new Failure(error.message, error.extensions);
  return answer.data;
}

/**
 * @template Result, Variables
 * @param {Operation<Result, Variables>} operation
 * @param {NoInfer<Variables>} variables
 * @param {AbortSignal} [signal]
 */
export async function ask(operation, variables, signal) {
  const patience = AbortSignal.timeout(patienceMs[operation.text.startsWith("mutation") ? "mutation" : "query"]);
  const asker = viewer.value;
  try {
    const body = { query: operation.text, variables };
    return /** @type {Result} */ (await send("POST", "graphql", body, signal ? AbortSignal.any([signal, patience]) : patience));
  } catch (thrown) {
    if (asFailure(thrown).code === "UNAUTHENTICATED" && viewer.value === asker) viewer.set(null);
    throw thrown;
  }
}
