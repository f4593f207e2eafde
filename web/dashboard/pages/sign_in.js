/** @import { Failure } from "../api/request.js" */
import { signIn } from "../api/session.js";
import { html } from "../lib/html.js";
import { submitButton, textField, useSubmission } from "../parts/forms.js";
import { problem, useTitle } from "../parts/layout.js";
import { brand } from "../parts/top_bar.js";

/** @param {{linkFailure: Failure | undefined}} props */
export function SignInPage({ linkFailure }) {
  useTitle("Sign in");
  const { busy, failure, submit } = useSubmission((field) =>
    signIn({ token: field("token") }).catch((/** @type {Failure} */ refusal) => {
      // The server's hint is for the command line.
      throw Object.assign(refusal, refusal.code === "UNAUTHENTICATED" && { hint: "" });
    }),
  );
  const shown = failure ?? linkFailure;
  return html`
    <main class="gate">
      ${brand()}
      <form class="panel" id="sign-in" onSubmit=${submit}>
        <h1>Sign in</h1>
        ${textField("Token", { name: "token", type: "password", required: true, placeholder: "ilk_…", autofocus: true })}
        ${shown && problem(shown)}
        ${submitButton("Sign in", busy)}
        <p class="quiet">
          Or open the link that <code>interlock serve</code> printed. An admin makes tokens with <code>interlock token create</code>.
        </p>
      </form>
    </main>`;
}
