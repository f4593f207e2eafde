import { byId, element, messageOf } from "./dom.js";
import { examples } from "./examples.js";
import { run } from "./run.js";
import { currentToken, resumeSession } from "./session.js";

/** @import { Operation } from "./api.js" */

const query = byId("query", HTMLTextAreaElement);
const variables = byId("variables", HTMLTextAreaElement);
const operationName = byId("operation", HTMLInputElement);
const exampleMenu = byId("examples", HTMLSelectElement);

function runEdited() {
  void run(readOperation, currentToken());
}

/** @returns {Operation} */
function readOperation() {
  return { query: query.value, variables: readVariables(), operationName: operationName.value.trim() || undefined };
}

function readVariables() {
  /** @type {unknown} */
  let parsed;
  try {
    parsed = JSON.parse(variables.value.trim() || "{}");
  } catch (thrown) {
    throw new Error(`the variables are not JSON: ${messageOf(thrown)}`);
  }
  if (typeof parsed !== "object" || !parsed || Array.isArray(parsed)) throw new Error("the variables must be a JSON object");
  return parsed;
}

function loadChosenExample() {
  const example = examples.find(({ title }) => title === exampleMenu.value);
  if (!example) return;
  query.value = example.query;
  variables.value = example.variables ? JSON.stringify(example.variables, null, 2) : "";
  operationName.value = "";
}

exampleMenu.append(...examples.map(({ title }) => element("option", {}, title)));
exampleMenu.addEventListener("change", loadChosenExample);
query.addEventListener("input", () => (exampleMenu.value = ""));
byId("run", HTMLButtonElement).addEventListener("click", runEdited);
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
  event.preventDefault();
  runEdited();
});

exampleMenu.selectedIndex = 1;
loadChosenExample();
await resumeSession();
