/** @import { ProposalRow } from "../api/types.js" */
/** @import { Action } from "../parts/dialog.js" */
/** @import { ReadOutput } from "../parts/output.js" */
import { checkProposal, listProposals, markProposal, proposalOutput, proposalStateMeanings, showProposal } from "../api/generated.js";
import { ask } from "../api/request.js";
import { may } from "../api/session.js";
import { useLive } from "../api/use_live.js";
import { html } from "../lib/html.js";
import { parameter, pathTo } from "../lib/router.js";
import { badge, proposalBadge } from "../parts/badges.js";
import { actionButton } from "../parts/dialog.js";
import { evidencePanels } from "../parts/evidence.js";
import { facts, loaded, missing, pager, panel, table, useTitle } from "../parts/layout.js";
import { ago, commitLink, hash, moment, outsideLink } from "../parts/values.js";

/** @param {ProposalRow} proposal */
const readiness = ({ ready }) => badge(ready ? ["quiet", "flag", "Ready"] : ["quiet", "dash", "Not ready"]);

/** @param {{queue: string}} props */
export function ProposalsPage({ queue }) {
  useTitle(`Proposals to ${queue}`);
  return loaded(useLive(listProposals, { queue, after: parameter("after") }, { queue }), (data) => {
    if (!data.queue) return null;
    const { nodes, pageInfo } = data.queue.proposals;
    const rows = table(
      nodes,
      (row) => row.change,
      [
        {
          title: "Proposal",
          kind: "main",
          cell: (row) => html`<a href=${pathTo(["queues", queue, "proposals", row.change])}>${row.change}</a> ${row.title}<p class="quiet">${row.detail}</p>`,
        },
        { title: "Checks", kind: "tight", cell: (row) => proposalBadge(row.state) },
        { title: "Marked", kind: "tight", cell: readiness },
        { title: "Head", kind: "tight", cell: (row) => hash(row.head) },
        { title: "Asked", kind: "number", cell: (row) => row.requestedAt && ago(row.requestedAt) },
      ],
      "There are none. A proposal is a pull request, or a branch that matches proposals.branches in the policy.",
    );
    return panel({ id: "proposals", title: "Open proposals" }, [rows, pager("after", pageInfo)]);
  });
}

/**
 * @param {string} queue
 * @param {ProposalRow} proposal
 * @returns {Action[]}
 */
function actions(queue, { change, ready, url }) {
  /** @type {Action} */
  const check = {
    verb: "Check again",
    subject: change,
    effect: "Its head is merged with the target as that is now.",
    run: () => ask(checkProposal, { input: { queue, change } }).then(() => "Its checks are asked for."),
  };
  /** @type {Action} */
  const mark = {
    verb: ready ? "Unmark" : "Mark ready",
    subject: change,
    effect: "The checks of proposals that are ready go before those of others.",
    run: () => ask(markProposal, { input: { queue, change, ready: !ready } }).then(() => (ready ? "It is no longer marked." : "It is marked ready.")),
  };
  return url ? [check] : [mark, check];
}

/** @param {{queue: string, change: string}} props */
export function ProposalPage({ queue, change }) {
  useTitle(`Proposal ${change}`);
  /** @type {ReadOutput} */
  const read = async ({ offset, last }, signal) => (await ask(proposalOutput, { queue, change, offset, last }, signal)).queue?.proposal?.evidence;
  return loaded(useLive(showProposal, { queue, change }, { queue }), (data) => {
    const proposal = data.queue?.proposal;
    if (!proposal) return missing("proposal", change);
    const details = facts([
      ["Head", hash(proposal.head)],
      ["Merged with", proposal.base && commitLink(queue, proposal.base)],
      ["Pull request", proposal.url && outsideLink(proposal.url, proposal.title ?? proposal.change)],
      ["Opened", moment(proposal.openedAt)],
      ["Asked", proposal.requestedAt && moment(proposal.requestedAt)],
      ["Closed", proposal.closedAt && moment(proposal.closedAt)],
    ]);
    return html`
      <header class="page-head">
        <div class="title"><h2 class="subject">${proposal.change}</h2>${proposalBadge(proposal.state)}${readiness(proposal)}</div>
        <div class="tools">${may("enqueue") && !proposal.closedAt && actions(queue, proposal).map((action) => actionButton(action))}</div>
      </header>
      <section class="panel verdict ${proposalBadge.look(proposal.state)[0]}" aria-label="Explanation">
        <p class="summary">${proposalStateMeanings[proposal.state]}</p>
        ${proposal.detail && html`<p>${proposal.detail}</p>`}
      </section>
      <div class="columns">
        <div>${proposal.evidence.length > 0 && evidencePanels(proposal.evidence, read)}</div>
        ${panel({ id: "details", title: "Details" }, details)}
      </div>`;
  });
}
