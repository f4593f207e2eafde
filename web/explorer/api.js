/**
 * @typedef {object} Operation
 * @property {string} query
 * @property {object} [variables]
 * @property {string} [operationName]
 *
 * @typedef {object} Failure
 * @property {string} message
 * @property {(string | number)[]} [path]
 * @property {{line: number, column: number}[]} [locations]
 * @property {{code?: string, hint?: string}} [extensions]
 *
 * @typedef {{data?: unknown, errors?: Failure[]}} Result
 */

const endpoint = new URL("../graphql", import.meta.url);

/**
 * Yields an operation's results: one for a query or mutation, and any number for a subscription.
 * Every kind asks for a stream, so the explorer need not parse GraphQL to tell them apart.
 * @param {Operation} operation
 * @param {string} token
 * @param {AbortSignal} [signal]
 * @returns {AsyncGenerator<Result>}
 */
export async function* execute(operation, token, signal) {
  const headers = new Headers({ "Content-Type": "application/json", Accept: "text/event-stream, application/json" });
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const response = await fetch(endpoint, { method: "POST", headers, body: JSON.stringify(operation), signal });
  const type = response.headers.get("Content-Type") ?? "";
  if (response.body && type.startsWith("text/event-stream")) {
    yield* streamedResults(response.body);
  } else if (type.includes("json")) {
    yield await response.json();
  } else {
    throw new Error(`the server answered with status ${response.status}, and no GraphQL result`);
  }
}

/**
 * Returns a query's data, or throws its first error.
 * @param {string} query
 * @param {string} token
 */
export async function ask(query, token) {
  for await (const { data, errors } of execute({ query }, token)) {
    if (errors?.[0]) throw new Error(errors[0].message);
    return data;
  }
  throw new Error("the server sent no result");
}

/**
 * @param {NonNullable<Response["body"]>} body
 * @returns {AsyncGenerator<Result>}
 */
async function* streamedResults(body) {
  let event = "";
  for await (const line of linesOf(body)) {
    if (line.startsWith("event:")) event = line.slice("event:".length).trim();
    if (event === "complete") return;
    if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
  }
  throw new Error("the connection ended before the stream did");
}

/** @param {NonNullable<Response["body"]>} body */
async function* linesOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
}
