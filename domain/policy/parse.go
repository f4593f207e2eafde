package policy

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/repo"
)

// parse reads a policy file over the defaults. It does not validate the whole.
func parse(file string) (Policy, error) {
	if len(file) > MaxFileBytes {
		return Policy{}, invalid("the policy is %d bytes long, and the limit is %d", len(file), MaxFileBytes)
	}
	p := Default()
	p.Strategy = ""
	err := form.Read("policy", file,
		form.Key("mode", enum(&p.Mode, Modes())),
		form.Key("slots", form.Integer(&p.Slots)),
		form.Key("strategy", enum(&p.Strategy, repo.AllStrategies())),
		form.Key("allowed_strategies", form.List(&p.AllowedStrategies, func(s *repo.Strategy) form.Reader { return enum(s, repo.AllStrategies()) })),
		form.Key("checks", form.List(&p.Checks, checkReader)),
		form.Key("allow_no_checks", form.Boolean(&p.AllowNoChecks)),
		form.Key("allow_break_glass", form.Boolean(&p.AllowBreakGlass)),
		form.Key("checks_while_paused", form.Boolean(&p.ChecksWhilePaused)),
		form.Key("failure_budget", form.Integer(&p.FailureBudget)),
		form.Key("priority_head_start", duration(&p.PriorityHeadStart)),
		form.Key("branch_grace", duration(&p.BranchGrace)),
		form.Key("max_overtakes", form.Integer(&p.MaxOvertakes)),
		form.Key("full_run_every", form.Integer(&p.FullRunEvery)),
		form.Key("evidence_max_age", duration(&p.EvidenceMaxAge)),
		form.Key("red_target_interval", duration(&p.RedTargetInterval)),
		form.Key("limits", p.Limits.read),
		form.Key("batches", p.Batches.read),
		form.Key("risk", p.Risk.read),
		form.Key("retries", p.Retries.read),
		form.Key("freeze_windows", form.List(&p.FreezeWindows, freezeWindowReader)),
		form.Key("post_merge", p.PostMerge.read),
		form.Key("proposals", p.Proposals.read),
		form.Key("pull_requests", p.PullRequests.read),
		form.Key("signing_key", form.Verbatim(&p.SigningKey)),
	)
	if err != nil {
		return Policy{}, err
	}
	if len(p.AllowedStrategies) == 0 {
		return Policy{}, invalid("allowed_strategies is empty, so nothing could land")
	}
	if p.Strategy == "" {
		p.Strategy = p.AllowedStrategies[0]
	}
	if p.Allows(repo.ProviderNative) && (len(p.AllowedStrategies) > 1 || !p.IsNative()) {
		return Policy{}, invalid("provider-native cannot be allowed beside another strategy")
	}
	p.AllowedStrategies = slices.DeleteFunc(repo.AllStrategies(), func(s repo.Strategy) bool { return !p.Allows(s) })
	p.FreezeWindows = nilIfEmpty(p.FreezeWindows)
	return p, nil
}

func checkReader(c *Check) form.Reader {
	return func(node *yaml.Node) error {
		err := form.Mapping(node,
			form.Key("name", form.Verbatim(&c.Name)),
			form.Key("command", form.Verbatim(&c.Command)),
			form.Key("external", form.Boolean(&c.External)),
			form.Key("producer", form.Verbatim(&c.Producer)),
			form.Key("paths", form.List(&c.Paths, pattern)),
			form.Key("labels", form.List(&c.Labels, form.Verbatim)),
			form.Key("timeout", TimeLimit(&c.Timeout)),
			form.Key("start_timeout", TimeLimit(&c.StartTimeout)),
			form.Key("accept_skipped", form.Boolean(&c.AcceptSkipped)),
			form.Key("accept_neutral", form.Boolean(&c.AcceptNeutral)),
			form.Key("quarantined", form.Boolean(&c.Quarantined)),
			form.Key("start_hook", hookReader(&c.StartHook)),
			form.Key("cancel_hook", hookReader(&c.CancelHook)),
		)
		c.External = c.External || c.Producer != "" && c.Command == ""
		return err
	}
}

// pattern takes "/docs/", "./docs" and "docs" to be the same folder.
func pattern(into *string) form.Reader {
	return form.Scalar(func(written string) error {
		if strings.Contains(written, ", ") {
			return errors.New("each pattern needs an entry of its own, as in [docs, api], and {a,b} takes no spaces")
		}
		*into = strings.Trim(strings.TrimPrefix(strings.TrimSpace(written), "./"), "/")
		return nil
	})
}
