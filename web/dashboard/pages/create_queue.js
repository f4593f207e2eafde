/** @import { Action } from "../parts/dialog.js" */
import { createQueue } from "../api/generated.js";
import { ask } from "../api/request.js";
import { may } from "../api/session.js";
import { html } from "../lib/html.js";
import { go, pathTo } from "../lib/router.js";
import { choiceField, submitButton, textField, useSubmission } from "../parts/forms.js";
import { problem } from "../parts/layout.js";
import { command } from "../parts/values.js";

/** @returns {Action} */
export const createAction = () => ({
  verb: "Create a queue",
  subject: "",
  effect: "A queue lands changes on one branch of one repository.",
  fields: [
    textField("Name", { name: "name", required: true, placeholder: "app" }),
    textField("Repository", { name: "repo", required: true, placeholder: "https://example.com/team/app.git" }, "An HTTPS or SSH URL, or a path on the server."),
    textField("Target branch", { name: "target", defaultValue: "main" }, "On a forge, leave it empty for the default branch."),
    choiceField(
      "Tested by",
      "tester",
      [
        ["command", "A command on Interlock's runners"],
        ["external", "Outside CI"],
      ],
      "command",
    ),
    textField("Check", { name: "check", required: true, placeholder: "make test" }, "The command. For outside CI its name, or on a forge NAME=PRODUCER."),
    textField("Credential", { name: "credential" }, "Optional. The name of a secret from interlock secret set."),
  ],
  run: async (field) => {
    const [reported = "", producer = null] = field("check").split(/=(?=[^=]*$)/);
    const check = field("tester") === "external" ? { name: reported, external: true, producer } : { name: "test", command: field("check") };
    const name = field("name");
    await ask(createQueue, {
      input: { name, repo: field("repo"), target: field("target") || null, credential: field("credential") || null, policy: { checks: [check] } },
    });
    go(pathTo(["queues", name]));
    return `${name} is ready for changes.`;
  },
});

export function FirstQueue() {
  const action = createAction();
  const { busy, failure, submit } = useSubmission(action.run);
  const form = html`<form class="panel" id="create" onSubmit=${submit}>${action.fields}${failure && problem(failure)}${submitButton(action.verb, busy)}</form>`;
  return html`
    <div class="welcome">
      <div>
        <h1>There are no queues yet</h1>
        <p>${action.effect} It tests the exact commit that would land, and pushes only that.</p>
        <div class="model-train" aria-hidden="true"><b></b></div>
        <p>${may("admin") ? "Create the first with the form, or from a terminal:" : "An admin can create the first from a terminal:"}</p>
        ${command("interlock queue create app --repo URL_OR_PATH \\\n  --target main --check 'test=make test'")}
        <p class="quiet">To see one at work first, run <code>interlock demo</code>.</p>
      </div>
      ${may("admin") && form}
    </div>`;
}
