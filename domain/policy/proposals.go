package policy

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/text"
)

// Limits on Proposals.
const (
	MaxProposalChecks = 20
	maxBranchPatterns = 50
)

// Proposals is what is run on a change before it is queued. No result of it stands in for a candidate's.
type Proposals struct {
	// Branches are globs. A branch that matches one is a proposal, as every pull request is.
	Branches []string `json:"branches,omitempty"`
	// Checks run on a proposal's head merged with the target.
	Checks []Check `json:"checks,omitempty"`
	// Required keeps an item out of the line until they have passed for its revision.
	Required bool `json:"required,omitempty"`
}

func (p *Proposals) read(node *yaml.Node) error {
	err := form.Mapping(node,
		form.Key("branches", form.List(&p.Branches, pattern)),
		form.Key("checks", form.List(&p.Checks, checkReader)),
		form.Key("required", form.Boolean(&p.Required)),
	)
	p.Branches = nilIfEmpty(p.Branches)
	return err
}

func (p Proposals) validate() error {
	for _, check := range p.Checks {
		if check.External || check.Quarantined {
			return invalid("the proposal check %q is external or quarantined, and can be neither", text.Clip(check.Name, MaxCheckNameBytes)).
				Try("give it a command; to require outside CI on a pull request's head, use pull_requests.head_checks")
		}
		if err := check.validate(); err != nil {
			return err
		}
	}
	for _, branch := range p.Branches {
		if CheckPattern("proposals", branch) != nil {
			return invalid("%q under proposals.branches is not a pattern", text.Clip(branch, 80)).Try("write a branch's name with * or **, such as feature/**")
		}
	}
	if p.Required && len(p.Checks) == 0 {
		return invalid("proposals.required is set, and there is no proposal check to require").Try("add one under proposals.checks")
	}
	return cmp.Or(
		checkNamesUnique(p.Checks),
		inRange("the number of proposal checks", len(p.Checks), 0, MaxProposalChecks),
		inRange("the number of patterns in proposals.branches", len(p.Branches), 0, maxBranchPatterns),
	)
}

// Matches reports whether a branch is a proposal by its name.
func (p Proposals) Matches(branch string) bool {
	return slices.ContainsFunc(p.Branches, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, branch) })
}

// For returns the checks that apply to a proposal which changes paths.
func (p Proposals) For(paths []string) []Check { return Policy{Checks: p.Checks}.Required(paths) }

// Digest stands for the checks, and is empty when there are none. A verdict holds only under the digest that it was given under.
func (p Proposals) Digest() string {
	if len(p.Checks) == 0 {
		return ""
	}
	return Policy{Checks: p.Checks}.Digest()[:16]
}

type proposalsFile struct {
	Branches []string    `yaml:"branches,omitempty"`
	Checks   []checkFile `yaml:"checks,omitempty"`
	Required bool        `yaml:"required"`
}

func (p Proposals) file() *proposalsFile {
	if reflect.DeepEqual(p, Proposals{}) {
		return nil
	}
	return &proposalsFile{p.Branches, checkFiles(p.Checks), p.Required}
}
