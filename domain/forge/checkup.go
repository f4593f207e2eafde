package forge

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Installation is a repository's settings, as far as they bear on a queue.
type Installation struct {
	Kind          Kind
	Queue, Target string
	Repository    Repository
	Protection    Protection
	Webhooks      []Webhook
	// WebhooksHidden is the forge's refusal to list them, if it refused.
	WebhooksHidden string
	// WebhookURL is where the forge should call. It is empty when the server has no public address.
	WebhookURL string
}

// Finding is the result of looking at one thing. Only a problem has a Hint.
type Finding struct {
	Name, Detail, Hint string
	Problem            bool
}

// Checkup is what is right and wrong with an installation, and what can be mended through the forge.
type Checkup struct {
	Findings []Finding
	// Plan says what a fix would do. Protect and SetWebhook say which of those calls it needs.
	Plan                []string
	Protect, SetWebhook bool
}

// BackupVersion is that of the Backups that this release writes.
const BackupVersion = 1

// Backup is what it takes to undo a fix, with no server.
type Backup struct {
	Version int    `json:"version"`
	Forge   Kind   `json:"forge"`
	Repo    string `json:"repo"`
	Target  string `json:"target"`
	// Settings are in the adapter's own form, or absent when the fix leaves them alone.
	Settings json.RawMessage `json:"settings,omitempty"`
	// Webhook is the URL of the one that the fix adds, if any.
	Webhook string `json:"webhook,omitempty"`
}

// Examine judges an installation. With a credential that lacks permissions, nothing else can be read.
func Examine(in Installation, p policy.Policy) (c Checkup) {
	note := func(name, detail, hint string) {
		c.Findings = append(c.Findings, Finding{name, detail, hint, hint != ""})
	}
	self, fixHint := in.Repository.Self, "interlock queue doctor "+in.Queue+" --fix"
	for _, lack := range in.Repository.Lacks {
		note("permissions", lack, "grant that, and run this again")
	}
	if len(in.Repository.Lacks) > 0 {
		return c
	}
	note("permissions", self+" has all that the queue needs", "")

	switch openings := in.Protection.Openings(p); {
	case len(openings) == 0 && in.Protection.MaintainersOnly:
		note("protection", "only the queue and maintainers move "+in.Target+", which is as tight as this forge allows", "")
	case len(openings) == 0:
		note("protection", "only the queue moves "+in.Target, "")
	case p.IsNative():
		note("protection", in.Target+" is not the queue's alone, so an untested commit can land: "+text.List(openings, 4), "")
	default:
		note("protection", in.Target+" is not the queue's alone: "+text.List(openings, 4), fixHint)
		c.Protect, c.Plan = true, append(c.Plan, fmt.Sprintf("Let only %s push to and merge into %s, and nobody force-push. Its other rules stay.", self, in.Target))
	}
	for _, flaw := range Unenforceable(in.Protection, p) {
		note("rules", flaw.Detail, flaw.Hint)
	}
	if in.Repository.MarkingOff && !p.IsNative() {
		note("merged", "the forge would show landed pull requests as closed, not merged", fixHint)
		c.Protect, c.Plan = true, append(c.Plan, "Allow pull requests to be marked as merged.")
	}
	if rewrites := p.Strategy == repo.Squash || p.Strategy == repo.Rebase; rewrites && !in.Kind.MarksAnyCommit() && !p.PullRequests.UpdateBranches {
		note("merged", in.Kind.Name()+" shows a "+policy.Spell(p.Strategy)+" as closed, not merged, unless the policy sets pull_requests.update_branches", "")
	}
	switch {
	case in.WebhookURL == "":
		note("webhook", "the server has no --public-url, so the forge is only polled", "")
	case in.WebhooksHidden != "":
		note("webhook", in.WebhooksHidden, "let the credential manage webhooks, and run: "+fixHint+"; until then the queue relies on polling")
	case slices.Contains(in.Webhooks, Webhook{in.WebhookURL, true}):
		note("webhook", "the forge calls "+in.WebhookURL, "")
	default:
		note("webhook", "no working webhook calls "+in.WebhookURL+", so the queue hears of things late", fixHint)
		c.SetWebhook, c.Plan = true, append(c.Plan, "Add a signed webhook that calls "+in.WebhookURL+".")
	}
	return c
}
