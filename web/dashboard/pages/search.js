/** @import { ItemState } from "../api/types.js" */
import { h } from "preact";
import { itemStateMeanings, listQueueNames, searchCandidates, searchItems } from "../api/generated.js";
import { ask } from "../api/request.js";
import { useAnswer, useLive } from "../api/use_live.js";
import { html, onSubmit } from "../lib/html.js";
import { address, go, here, parameter, pathTo } from "../lib/router.js";
import { itemBadge } from "../parts/badges.js";
import { choiceField, textField } from "../parts/forms.js";
import { empty, loaded, pager, panel, table, useTitle } from "../parts/layout.js";
import { candidateTable, changeColumn, stateColumn, why } from "../parts/rows.js";
import { ago, commitLink } from "../parts/values.js";

const states = /** @type {ItemState[]} */ (Object.keys(itemStateMeanings));

/** @param {ItemState} state */
const stateText = (state) => itemBadge.look(state)[2];

/** @param {string | null} typed */
const stateNamed = (typed) => states.find((state) => [state, stateText(state)].some((name) => name.toLowerCase() === typed?.toLowerCase()));

export function SearchPage() {
  useTitle("Search");
  const answer = useLive(listQueueNames, {}, { once: true });
  return html`<header class="page-head"><h1>Search</h1></header>${loaded(answer, ({ queues }) => search(queues.nodes.map(({ name }) => name)))}`;
}

/** @param {string[]} names */
function search(names) {
  // A state's name alone means the state. With a state chosen as well, it is text.
  const typedState = parameter("state") ? undefined : stateNamed(parameter("q"));
  const [text, state, queue] = [typedState ? null : parameter("q"), typedState ?? stateNamed(parameter("state")), parameter("queue")];
  const submit = onSubmit((field) => go(pathTo(["search"], { q: field("q"), state: field("state"), queue: field("queue") })));
  const choices = (/** @type {string} */ any, /** @type {[string, string][]} */ rest) => /** @type {[string, string][]} */ ([["", any], ...rest]);
  return html`
    <form class="panel filters" id="search" key=${address.value.search} onSubmit=${submit}>
      ${textField("Change, title, commit or tree", { name: "q", defaultValue: text })}
      ${choiceField(
        "State",
        "state",
        choices(
          "Any state",
          states.map((value) => [value, stateText(value)]),
        ),
        state ?? null,
      )}
      ${choiceField(
        "Queue",
        "queue",
        choices(
          "Every queue",
          names.map((name) => [name, name]),
        ),
        queue,
      )}
      <button type="submit" class="primary">Search</button>
    </form>
    <div id="results">${h(Results, { queues: queue ? [queue] : names, text, state, key: address.value.search })}</div>`;
}

/**
 * @param {string} queue
 * @param {{text: string | null, state: ItemState | undefined}} terms
 * @param {AbortSignal} signal
 */
async function searchQueue(queue, { text, state }, signal) {
  const items = (await ask(searchItems, { queue, text, states: state && [state], after: parameter("after") }, signal)).queue?.items;
  // Every candidate's branch has its queue's name in it, so only an id or a whole branch is worth looking for.
  const namesCandidate = text && !state && /^[0-9a-f]{7,64}$|^interlock\/.+\/./i.test(text);
  const candidates = namesCandidate ? (await ask(searchCandidates, { queue, text }, signal)).queue?.candidates.nodes : [];
  return { queue, items, candidates: candidates ?? [] };
}

/** @param {{queues: string[], text: string | null, state: ItemState | undefined}} props */
function Results({ queues, ...terms }) {
  const load = (/** @type {AbortSignal} */ signal) => Promise.all(queues.map((queue) => searchQueue(queue, terms, signal)));
  return loaded(useAnswer(load, "", { once: true }), (results) => {
    const panels = results.flatMap((result) => resultPanels(result, queues.length > 1));
    return panels.length > 0 ? panels : html`<div class="panel">${empty("Nothing matches. A commit or a tree needs 7 or more of its first digits.")}</div>`;
  });
}

/**
 * @param {Awaited<ReturnType<typeof searchQueue>>} result
 * @param {boolean} amongOthers
 */
function resultPanels({ queue, items, candidates }, amongOthers) {
  const panels = candidates.length > 0 ? [panel({ id: `candidates-${queue}`, title: `Candidates in ${queue}` }, candidateTable(queue, candidates, ""))] : [];
  if (!items?.nodes.length) return panels;
  const rows = table(
    items.nodes,
    (item) => item.id,
    [
      changeColumn(queue),
      stateColumn,
      { title: "Outcome", cell: (item) => (item.landedCommit ? commitLink(queue, item.landedCommit) : why(item)) },
      { title: "Queued", kind: "number", cell: (item) => ago(item.admittedAt) },
    ],
    "",
  );
  // A cursor belongs to one queue.
  const more =
    items.pageInfo.hasNextPage &&
    html`<nav class="pager"><a class="button small" href=${here({ queue, after: items.pageInfo.endCursor })}>More in ${queue}</a></nav>`;
  return [
    panel({ id: `items-${queue}`, title: `Items in ${queue}`, note: "Newest first" }, [rows, amongOthers ? more : pager("after", items.pageInfo)]),
    ...panels,
  ];
}
