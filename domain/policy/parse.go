package policy

import (
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// parse reads a policy file over the defaults. It does not validate the whole.
func parse(file string) (Policy, error) {
	if len(file) > MaxFileBytes {
		return Policy{}, invalid("the policy is %d bytes long, and the limit is %d", len(file), MaxFileBytes)
	}
	root, err := soleDocument(strings.TrimPrefix(file, "\ufeff"))
	if err != nil {
		return Policy{}, err
	}
	p := Default()
	if root == nil {
		return p, nil
	}
	p.Strategy = ""
	err = readMapping(root, []field{
		{"mode", enum(&p.Mode, Modes())},
		{"slots", integer(&p.Slots)},
		{"strategy", enum(&p.Strategy, repo.AllStrategies())},
		{"allowed_strategies", list(&p.AllowedStrategies, func(s *repo.Strategy) reader { return enum(s, repo.AllStrategies()) })},
		{"checks", list(&p.Checks, checkReader)},
		{"allow_no_checks", boolean(&p.AllowNoChecks)},
		{"checks_while_paused", boolean(&p.ChecksWhilePaused)},
		{"failure_budget", integer(&p.FailureBudget)},
		{"priority_head_start", duration(&p.PriorityHeadStart)},
		{"branch_grace", duration(&p.BranchGrace)},
		{"max_overtakes", integer(&p.MaxOvertakes)},
		{"full_run_every", integer(&p.FullRunEvery)},
		{"evidence_max_age", duration(&p.EvidenceMaxAge)},
		{"red_target_interval", duration(&p.RedTargetInterval)},
		{"limits", p.Limits.read},
		{"batches", p.Batches.read},
		{"risk", p.Risk.read},
		{"retries", p.Retries.read},
		{"freeze_windows", list(&p.FreezeWindows, freezeWindowReader)},
		{"post_merge", p.PostMerge.read},
		{"pull_requests", p.PullRequests.read},
		{"signing_key", verbatim(&p.SigningKey)},
	})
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

func checkReader(c *Check) reader {
	return func(node *yaml.Node) error {
		err := readMapping(node, []field{
			{"name", verbatim(&c.Name)},
			{"command", verbatim(&c.Command)},
			{"external", boolean(&c.External)},
			{"producer", verbatim(&c.Producer)},
			{"paths", list(&c.Paths, pattern)},
			{"labels", list(&c.Labels, verbatim)},
			{"timeout", timeLimit(&c.Timeout)},
			{"start_timeout", timeLimit(&c.StartTimeout)},
			{"accept_skipped", boolean(&c.AcceptSkipped)},
			{"accept_neutral", boolean(&c.AcceptNeutral)},
			{"quarantined", boolean(&c.Quarantined)},
			{"start_hook", hookReader(&c.StartHook)},
			{"cancel_hook", hookReader(&c.CancelHook)},
		})
		c.External = c.External || c.Producer != "" && c.Command == ""
		return err
	}
}

// pattern takes "/docs/", "./docs" and "docs" to be the same folder.
func pattern(into *string) reader {
	return scalar(func(written string) error {
		if strings.Contains(written, ", ") {
			return errors.New("each pattern needs an entry of its own, as in [docs, api], and {a,b} takes no spaces")
		}
		*into = strings.Trim(strings.TrimPrefix(strings.TrimSpace(written), "./"), "/")
		return nil
	})
}

// soleDocument returns nil for a file with nothing but comments.
func soleDocument(file string) (*yaml.Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(file))
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, syntaxError(err).Try("indent with plain spaces, and quote values that start with * or hold a colon and a space")
		}
		if len(document.Content) == 0 || isNull(document.Content[0]) {
			continue
		}
		if root != nil {
			return nil, at(document.Content[0], "a second YAML document starts here, and a policy is one")
		}
		root = document.Content[0]
	}
}

func syntaxError(err error) *fault.Error {
	if located, ok := errors.AsType[*yaml.LoadError](err); ok && located.Mark.Line > 0 {
		return invalid("line %d of the policy is not valid YAML: %s", located.Mark.Line, located.Message)
	}
	return invalid("the policy is not valid YAML: %s", strings.Join(strings.Fields(err.Error()), " "))
}
