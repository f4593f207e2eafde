package policy

import (
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/form"
)

// DecodeFile returns a policy file's text, however it was saved.
func DecodeFile(saved []byte) (string, error) { return form.Decode("policy", saved) }

type checkFile struct {
	Name          string   `yaml:"name"`
	Command       string   `yaml:"command,omitempty"`
	External      bool     `yaml:"external,omitempty"`
	Producer      string   `yaml:"producer,omitempty"`
	Paths         []string `yaml:"paths,omitempty"`
	Labels        []string `yaml:"labels,omitempty,flow"`
	Timeout       Duration `yaml:"timeout"`
	StartTimeout  Duration `yaml:"start_timeout,omitempty"`
	AcceptSkipped bool     `yaml:"accept_skipped,omitempty"`
	AcceptNeutral bool     `yaml:"accept_neutral,omitempty"`
	Quarantined   bool     `yaml:"quarantined,omitempty"`
	StartHook     *Hook    `yaml:"start_hook,omitempty"`
	CancelHook    *Hook    `yaml:"cancel_hook,omitempty"`
}

func checkFiles(checks []Check) []checkFile {
	files := make([]checkFile, len(checks))
	for i, check := range checks {
		files[i] = checkFile(check)
	}
	return files
}

// File writes the policy as a file that reads back the same.
func (p Policy) File() (string, error) {
	written, err := yaml.Dump(struct {
		Mode              string            `yaml:"mode"`
		Slots             int               `yaml:"slots"`
		Strategy          string            `yaml:"strategy"`
		AllowedStrategies []string          `yaml:"allowed_strategies,flow"`
		Checks            []checkFile       `yaml:"checks"`
		AllowNoChecks     bool              `yaml:"allow_no_checks"`
		ChecksWhilePaused bool              `yaml:"checks_while_paused"`
		FailureBudget     int               `yaml:"failure_budget"`
		PriorityHeadStart Duration          `yaml:"priority_head_start"`
		BranchGrace       Duration          `yaml:"branch_grace"`
		MaxOvertakes      int               `yaml:"max_overtakes"`
		FullRunEvery      int               `yaml:"full_run_every"`
		EvidenceMaxAge    Duration          `yaml:"evidence_max_age"`
		RedTargetInterval Duration          `yaml:"red_target_interval"`
		Limits            Limits            `yaml:"limits"`
		Batches           batchesFile       `yaml:"batches"`
		Risk              Risk              `yaml:"risk,omitempty"`
		Retries           Retries           `yaml:"retries"`
		FreezeWindows     []FreezeWindow    `yaml:"freeze_windows,omitempty"`
		PostMerge         postMergeFile     `yaml:"post_merge"`
		Proposals         *proposalsFile    `yaml:"proposals,omitempty"`
		PullRequests      *pullRequestsFile `yaml:"pull_requests,omitempty"`
		SigningKey        string            `yaml:"signing_key,omitempty"`
		AllowBreakGlass   bool              `yaml:"allow_break_glass,omitempty"`
	}{
		Spell(p.Mode), p.Slots, Spell(p.Strategy), spellEach(p.AllowedStrategies), checkFiles(p.Checks),
		p.AllowNoChecks, p.ChecksWhilePaused, p.FailureBudget, p.PriorityHeadStart, p.BranchGrace,
		p.MaxOvertakes, p.FullRunEvery, p.EvidenceMaxAge, p.RedTargetInterval,
		p.Limits, batchesFile{Spell(p.Batches.OnFailure), p.Batches.SplitRuns}, p.Risk, p.Retries, p.FreezeWindows, p.PostMerge.file(),
		p.Proposals.file(), p.PullRequests.file(), p.SigningKey, p.AllowBreakGlass,
	})
	if err != nil {
		return "", fmt.Errorf("write the policy: %w", err)
	}
	return string(written), nil
}
