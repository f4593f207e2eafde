// Uses a server that has an active queue named app through the reference client, and prints what it sees as JSON.
import process from "node:process";
import { createClient } from "graphql-ws";
import { WebSocket } from "ws";

/** @param {string | undefined} token */
function connect(token) {
  return createClient({
    url: `${process.env.INTERLOCK_URL}/graphql`.replace("http", "ws"),
    webSocketImpl: WebSocket,
    connectionParams: { Authorization: `Bearer ${token}` },
    retryAttempts: 0,
  });
}

/**
 * Returns the next result's data, the code of its first error, or the code with which the socket closed.
 * @param {AsyncIterator<import("graphql").FormattedExecutionResult<unknown, unknown>>} results
 */
async function next(results) {
  try {
    const { value } = await results.next();
    return value.errors?.[0].extensions.code ?? value.data;
  } catch (thrown) {
    if (Array.isArray(thrown)) return thrown[0].extensions.code;
    if (thrown instanceof Object && "code" in thrown) return thrown.code;
    throw thrown;
  }
}

const client = connect(process.env.INTERLOCK_TOKEN);
/** @param {string} query */
const once = (query) => next(client.iterate({ query }));

const train = client.iterate({
  query: "subscription ($name: String!) { train(queue: $name) { events queue { operationalState } } }",
  variables: { name: "app" },
});
const seen = {
  picture: await next(train),
  query: await once("{ viewer { actor } }"),
  mutation: await once('mutation { setOperationalState(input: {queue: "app", state: PAUSED}) { pending } }'),
  change: await next(train),
  event: await once(`subscription { events(on: ["queue.paused"], after: "${"0".repeat(32)}") { event queue } }`),
  invalid: await once("{ absent }"),
  unknownQueue: await once('subscription { train(queue: "absent") { position } }'),
  wrongToken: await next(connect("wrong").iterate({ query: "{ viewer { actor } }" })),
  lastChange: await once('mutation { setOperationalState(input: {queue: "app", state: ACTIVE}) { pending } }').then(() => next(train)),
};
await client.dispose();
console.log(JSON.stringify(seen));
