/** @import { SignInOptions } from "../api/session.js" */
import { useEffect, useState } from "preact/hooks";
import { Failure } from "../api/request.js";
import { signIn, signInOptions } from "../api/session.js";
import { html } from "../lib/html.js";
import { pathTo, root } from "../lib/router.js";
import { submitButton, textField, useSubmission } from "../parts/forms.js";
import { problem, useTitle } from "../parts/layout.js";
import { brand } from "../parts/top_bar.js";

/**
 * Leaves for the identity provider, which sends the browser back to this page.
 * @param {string} text
 * @param {string} [tenant]
 */
function providerButton(text, tenant) {
  const here = location.href.slice(String(root).length);
  return html`<button type="button" class="primary" onClick=${() => location.assign(pathTo(["oidc"], { tenant, return: here }))}>${text}</button>`;
}

/** @param {SignInOptions} options */
function providerChoices({ oidc, failure }) {
  if (failure?.tenants) {
    return html`<p>You have a role in several tenants. Choose one:</p><div class="choices" id="tenants">${failure.tenants.map((tenant) => providerButton(tenant, tenant))}</div>`;
  }
  const refusal = failure && problem(new Failure(failure.message, { hint: failure.hint }));
  return oidc && html`${refusal}<div class="choices" id="provider">${providerButton("Sign in with your organisation")}</div>`;
}

/** @param {{linkFailure: Failure | undefined}} props */
export function SignInPage({ linkFailure }) {
  useTitle("Sign in");
  const { busy, failure, submit } = useSubmission((field) =>
    signIn({ token: field("token") }).catch((/** @type {Failure} */ refusal) => {
      // The server's hint is for the command line.
      throw Object.assign(refusal, refusal.code === "UNAUTHENTICATED" && { hint: "" });
    }),
  );
  const [options, setOptions] = useState(/** @type {SignInOptions} */ ({ oidc: false }));
  // A token signs in without the answer.
  useEffect(() => void signInOptions().then(setOptions, () => {}), []);
  const shown = failure ?? linkFailure;
  return html`
    <main class="gate">
      ${brand()}
      <form class="panel" id="sign-in" onSubmit=${submit}>
        <h1>Sign in</h1>
        ${providerChoices(options)}
        ${textField("Token", { name: "token", type: "password", required: true, placeholder: "ilk_…", autofocus: true })}
        ${shown && problem(shown)}
        ${submitButton("Sign in", busy)}
        <p class="quiet">
          Or open the link that <code>interlock serve</code> printed. An admin makes tokens with <code>interlock token create</code>.
        </p>
      </form>
    </main>`;
}
