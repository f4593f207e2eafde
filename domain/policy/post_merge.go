package policy

import (
	"cmp"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxBisectRuns bounds PostMerge.BisectRuns.
const MaxBisectRuns = 50

// PostMerge is what is run on the target itself, for the commits that enablement covers. It never bears on mergeability.
type PostMerge struct {
	Checks []Check `json:"checks,omitempty"`
	// ReuseCandidateEvidence lets a candidate's pass stand for an identical check of an identical tree.
	ReuseCandidateEvidence bool `json:"reuseCandidateEvidence"`
	// VerifiedBranch, unless empty, is kept at the last green commit.
	VerifiedBranch string `json:"verifiedBranch,omitempty"`
	// BisectRuns bounds the runs spent on finding the first bad commit.
	BisectRuns int `json:"bisectRuns"`
}

func (p *PostMerge) read(node *yaml.Node) error {
	return form.Mapping(node,
		form.Key("checks", form.List(&p.Checks, checkReader)),
		form.Key("reuse_candidate_evidence", form.Boolean(&p.ReuseCandidateEvidence)),
		form.Key("verified_branch", form.Verbatim(&p.VerifiedBranch)),
		form.Key("bisect_runs", form.Integer(&p.BisectRuns)),
	)
}

var plainBranch = regexp.MustCompile(`^\w[\w-]*([./]\w[\w-]*)*$`)

func (p PostMerge) validate() error {
	if len(p.Checks) > MaxChecks {
		return invalid("the policy has %d post-merge checks, and the limit is %d", len(p.Checks), MaxChecks)
	}
	for _, check := range p.Checks {
		if len(check.Paths) > 0 {
			return invalid("the post-merge check %q has paths, but every one runs on every commit that is validated", text.Clip(check.Name, MaxCheckNameBytes)).
				Try("have its command compare with INTERLOCK_BASE, the last green commit")
		}
		if check.Quarantined {
			return invalid("the post-merge check %q is quarantined, but it stops no landing anyway", text.Clip(check.Name, MaxCheckNameBytes)).Try("remove it instead")
		}
		if err := check.validate(); err != nil {
			return err
		}
	}
	branch := p.VerifiedBranch
	top, _, _ := strings.Cut(branch, "/")
	reserved := top == "interlock" || top == "refs" || branch == "HEAD" || strings.Contains(branch+"/", ".lock/")
	if branch != "" && (len(branch) > 200 || !plainBranch.MatchString(branch) || reserved) {
		return invalid("%q cannot be the verified_branch", text.Clip(branch, 80)).Try("give a plain branch name outside interlock/, such as verified/main")
	}
	return cmp.Or(checkNamesUnique(p.Checks), inRange("bisect_runs", p.BisectRuns, 0, MaxBisectRuns))
}

// IsSameTest reports whether two checks ask the same of a tree. When one is required, and for how long, is no part of that.
func (c Check) IsSameTest(other Check) bool {
	c.Paths, c.Timeout, c.StartTimeout, c.Quarantined = other.Paths, other.Timeout, other.StartTimeout, other.Quarantined
	c.StartHook, c.CancelHook = other.StartHook, other.CancelHook
	return reflect.DeepEqual(c, other)
}

type postMergeFile struct {
	Checks                 []checkFile `yaml:"checks"`
	ReuseCandidateEvidence bool        `yaml:"reuse_candidate_evidence"`
	VerifiedBranch         string      `yaml:"verified_branch,omitempty"`
	BisectRuns             int         `yaml:"bisect_runs"`
}

func (p PostMerge) file() postMergeFile {
	return postMergeFile{checkFiles(p.Checks), p.ReuseCandidateEvidence, p.VerifiedBranch, p.BisectRuns}
}
