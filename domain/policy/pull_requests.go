package policy

import (
	"cmp"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Layers says whose checks a pull request needs: those on its own head, those on its candidate, or both.
type Layers string

// The choices of Layers.
const (
	BothLayers     Layers = "BOTH"
	CandidateLayer Layers = "CANDIDATE"
	HeadLayer      Layers = "HEAD"
)

// DriftResponse is what follows when the target's protection is weakened.
type DriftResponse string

// The responses to drift.
const (
	ReportDrift   DriftResponse = "REPORT"
	FreezeOnDrift DriftResponse = "FREEZE"
)

// PullRequests applies to a queue on a forge. It adds to the forge's own rules, and takes none away.
type PullRequests struct {
	// Label queues a pull request.
	Label string `json:"label"`
	// AutoEnqueue queues each revision once, as soon as it is ready, without being asked.
	AutoEnqueue bool `json:"autoEnqueue"`
	// Approvals is the least number that a revision needs.
	Approvals int `json:"approvals"`
	// Evidence says whose checks it needs: BOTH, CANDIDATE or HEAD.
	Evidence Layers `json:"evidence"`
	// HeadChecks must pass on the pull request's head.
	HeadChecks []string `json:"headChecks,omitempty"`
	// HoldLabels keep a pull request from landing.
	HoldLabels []string `json:"holdLabels,omitempty"`
	// HighRiskLabels make it a high risk.
	HighRiskLabels []string `json:"highRiskLabels,omitempty"`
	// LowRiskLabels make it a low risk.
	LowRiskLabels []string `json:"lowRiskLabels,omitempty"`
	// DeleteBranches deletes a landed pull request's branch, unless another pull request needs it.
	DeleteBranches bool `json:"deleteBranches"`
	// UpdateBranches pushes a squash or a rebase to its pull request's branch first, so that GitHub and GitLab show it as merged.
	UpdateBranches bool `json:"updateBranches,omitempty"`
	// OnDrift is what follows when the target's protection is weakened.
	OnDrift DriftResponse `json:"onDrift"`
	// NativeMethod is how the forge merges under the strategy PROVIDER_NATIVE.
	NativeMethod repo.Strategy `json:"nativeMethod"`
}

// Limits on PullRequests.
const (
	MaxApprovals  = 20
	maxLabels     = 50
	maxLabelBytes = 100
)

func defaultPullRequests() PullRequests {
	return PullRequests{Label: "merge-queue", Evidence: BothLayers, HoldLabels: []string{"do-not-merge"}, OnDrift: ReportDrift, NativeMethod: repo.Merge}
}

func (p *PullRequests) read(node *yaml.Node) error {
	err := form.Mapping(node,
		form.Key("label", form.Verbatim(&p.Label)),
		form.Key("auto_enqueue", form.Boolean(&p.AutoEnqueue)),
		form.Key("approvals", form.Integer(&p.Approvals)),
		form.Key("evidence", enum(&p.Evidence, []Layers{BothLayers, CandidateLayer, HeadLayer})),
		form.Key("head_checks", form.List(&p.HeadChecks, form.Verbatim)),
		form.Key("hold_labels", form.List(&p.HoldLabels, form.Verbatim)),
		form.Key("high_risk_labels", form.List(&p.HighRiskLabels, form.Verbatim)),
		form.Key("low_risk_labels", form.List(&p.LowRiskLabels, form.Verbatim)),
		form.Key("delete_branches", form.Boolean(&p.DeleteBranches)),
		form.Key("update_branches", form.Boolean(&p.UpdateBranches)),
		form.Key("on_drift", enum(&p.OnDrift, []DriftResponse{ReportDrift, FreezeOnDrift})),
		form.Key("native_method", enum(&p.NativeMethod, []repo.Strategy{repo.Merge, repo.Squash, repo.Rebase})),
	)
	for _, names := range []*[]string{&p.HeadChecks, &p.HoldLabels, &p.HighRiskLabels, &p.LowRiskLabels} {
		*names = nilIfEmpty(*names)
	}
	return err
}

func (p Policy) validatePullRequests() error {
	rules := p.PullRequests
	names := slices.Concat([]string{rules.Label}, rules.HeadChecks, rules.HoldLabels, rules.HighRiskLabels, rules.LowRiskLabels)
	for _, name := range names {
		if err := text.CheckLine("a label or a head check", name, maxLabelBytes); err != nil {
			return err
		}
	}
	switch {
	case slices.Contains(names, ""):
		return invalid("a label or a head check under pull_requests is empty")
	case slices.Contains(rules.HoldLabels, rules.Label):
		return invalid("the label %q would both queue a pull request and hold it", rules.Label)
	case rules.Evidence == CandidateLayer && len(rules.HeadChecks) > 0:
		return invalid("with evidence: candidate, head_checks would never be looked at").Try("set evidence to both")
	case rules.Evidence == HeadLayer && (len(p.Checks) > 0 || !p.AllowNoChecks):
		return invalid("with evidence: head, what lands is not tested, so the policy must have no checks and set allow_no_checks").Try("set evidence to both")
	case p.SigningKey != "" && text.CheckName("secret", p.SigningKey) != nil:
		// What was typed may be the key itself, so it is not repeated.
		return invalid("signing_key is the name of a secret").Try("store the key with: interlock secret set NAME")
	}
	return cmp.Or(inRange("approvals", rules.Approvals, 0, MaxApprovals), inRange("the number of labels and head checks", len(names), 0, maxLabels))
}

type pullRequestsFile struct {
	Label          string   `yaml:"label"`
	AutoEnqueue    bool     `yaml:"auto_enqueue"`
	Approvals      int      `yaml:"approvals"`
	Evidence       string   `yaml:"evidence"`
	HeadChecks     []string `yaml:"head_checks,omitempty"`
	HoldLabels     []string `yaml:"hold_labels,flow"`
	HighRiskLabels []string `yaml:"high_risk_labels,flow,omitempty"`
	LowRiskLabels  []string `yaml:"low_risk_labels,flow,omitempty"`
	DeleteBranches bool     `yaml:"delete_branches"`
	UpdateBranches bool     `yaml:"update_branches"`
	OnDrift        string   `yaml:"on_drift"`
	NativeMethod   string   `yaml:"native_method"`
}

// file leaves out a section that has only defaults, which most queues on plain remotes have no use for.
func (p PullRequests) file() *pullRequestsFile {
	if reflect.DeepEqual(p, defaultPullRequests()) {
		return nil
	}
	return &pullRequestsFile{
		p.Label, p.AutoEnqueue, p.Approvals, Spell(p.Evidence), p.HeadChecks, p.HoldLabels, p.HighRiskLabels, p.LowRiskLabels,
		p.DeleteBranches, p.UpdateBranches, Spell(p.OnDrift), Spell(p.NativeMethod),
	}
}

// IsNative reports whether the forge does the merging.
func (p Policy) IsNative() bool { return p.Strategy == repo.ProviderNative }

// settleStrategies keeps PROVIDER_NATIVE to itself: it is for a target that no other strategy could push to.
func (p *Policy) settleStrategies() {
	if p.IsNative() {
		p.AllowedStrategies = []repo.Strategy{repo.ProviderNative}
	} else if slices.Equal(p.AllowedStrategies, []repo.Strategy{repo.ProviderNative}) {
		p.AllowedStrategies = repo.Strategies()
	}
}
