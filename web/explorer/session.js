import { ask } from "./api.js";
import { byId, messageOf } from "./dom.js";
import { loadTypes } from "./introspection.js";
import { clear } from "./run.js";
import { showSchema } from "./schema.js";

// In sessionStorage, a token lasts only as long as its tab.
const tokenKey = "interlock.token";

const form = byId("sign-in", HTMLFormElement);
const field = byId("token", HTMLInputElement);
const identity = byId("identity", HTMLElement);
const signOutButton = byId("sign-out", HTMLButtonElement);
const invitation = identity.textContent;

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await signIn(field.value.trim())) byId("query", HTMLElement).focus();
});

signOutButton.addEventListener("click", () => {
  sessionStorage.removeItem(tokenKey);
  clear();
  showSchema([]);
  present(false, invitation);
  field.focus();
});

export function currentToken() {
  return sessionStorage.getItem(tokenKey) ?? "";
}

/** Signs in with the token that the tab had before it was reloaded, if any. */
export async function resumeSession() {
  showSchema([]);
  if (currentToken()) await signIn(currentToken());
}

/** @param {string} token */
async function signIn(token) {
  try {
    const [answer, types] = await Promise.all([ask("{ viewer { actor role } }", token), loadTypes(token)]);
    const { viewer } = /** @type {{viewer: {actor: string, role: string}}} */ (answer);
    sessionStorage.setItem(tokenKey, token);
    field.value = "";
    showSchema(types);
    present(true, `Signed in as ${viewer.actor} (${viewer.role})`);
    return true;
  } catch (thrown) {
    sessionStorage.removeItem(tokenKey);
    present(false, `Not signed in: ${messageOf(thrown)}`);
    identity.classList.add("refused");
    return false;
  }
}

/**
 * @param {boolean} signedIn
 * @param {string | null} message
 */
function present(signedIn, message) {
  form.hidden = signedIn;
  signOutButton.hidden = !signedIn;
  identity.textContent = message;
  identity.classList.remove("refused");
}
