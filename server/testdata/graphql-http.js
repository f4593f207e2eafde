// Audits a server against the GraphQL over HTTP specification, and prints the results as JSON.
import process from "node:process";
import { auditServer } from "graphql-http";

const results = await auditServer({
  url: `${process.env.INTERLOCK_URL}/graphql`,
  /** @type {typeof fetch} */
  fetchFn: (url, init) => {
    const headers = new Headers(init?.headers);
    headers.set("Authorization", `Bearer ${process.env.INTERLOCK_TOKEN}`);
    return fetch(url, { ...init, headers });
  },
});

console.log(JSON.stringify(results.map((result) => ({ name: result.name, failure: result.status === "ok" ? "" : result.reason }))));
