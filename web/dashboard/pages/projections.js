/** @import { ProjectionRow } from "../api/types.js" */
/** @import { Action } from "../parts/dialog.js" */
import { listProjections, replayProjections } from "../api/generated.js";
import { ask } from "../api/request.js";
import { useLive } from "../api/use_live.js";
import { count, number } from "../lib/format.js";
import { html } from "../lib/html.js";
import { badge, projectionBadge } from "../parts/badges.js";
import { actionButton } from "../parts/dialog.js";
import { choiceField } from "../parts/forms.js";
import { loaded, panel } from "../parts/layout.js";

export function Projections() {
  // A rebuild makes no events, so its progress has to be asked for.
  const answer = useLive(listProjections, {}, { paceMs: 1000, idleMs: 2000 });
  const projections = answer.data?.projections ?? [];
  const tools = projections.length > 0 && actionButton(replayAction(projections), "small");
  return panel(
    { id: "projections", title: "Read models", tools },
    loaded(answer, () => html`<ul class="projections">${projections.map(row)}</ul>`),
  );
}

/** @param {ProjectionRow} projection */
const row = ({ name, version, state, events, error, rebuild }) => html`
  <li key=${name}>
    <div>
      <code>${name}</code>
      <p class="quiet">${rebuild ? `${number(rebuild.events)} of ${count(rebuild.total, "event")}` : count(events, "event")}, version ${version}</p>
      ${error && html`<p>${error}</p>`}
    </div>
    ${rebuild && !error ? badge(["busy", "spinner", "Rebuilding"]) : projectionBadge(state)}
  </li>`;

/**
 * @param {ProjectionRow[]} projections
 * @returns {Action}
 */
const replayAction = (projections) => ({
  verb: "Replay",
  subject: "read models",
  effect: "They are rebuilt from the log. The old tables answer until the new ones have caught up.",
  fields: choiceField("Read model", "name", [["", "All of them"], ...projections.map(({ name }) => /** @type {[string, string]} */ ([name, name]))], ""),
  run: async (field) => {
    await ask(replayProjections, { input: { names: field("name") ? [field("name")] : null } });
    return "The replay has started.";
  },
});
