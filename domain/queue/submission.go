package queue

import (
	"cmp"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// SubmissionState is where a landing stands.
type SubmissionState string

// The states of a submission. Verified, Failed and Reconciled are final.
const (
	SubmissionPrepared   SubmissionState = "PREPARED"
	SubmissionSubmitting SubmissionState = "SUBMITTING"
	SubmissionSubmitted  SubmissionState = "SUBMITTED"
	SubmissionVerified   SubmissionState = "VERIFIED"
	SubmissionFailed     SubmissionState = "FAILED"
	SubmissionUnknown    SubmissionState = "UNKNOWN"
	SubmissionReconciled SubmissionState = "RECONCILED"
)

// Intent is exactly what will be pushed, and the evidence that allows it.
type Intent struct {
	ID        string      `json:"id"`
	Candidate CandidateID `json:"candidate"`
	Attempt   int         `json:"attempt"`
	Items     []ItemID    `json:"items"`
	// Expected is the lease: the push fails unless the target is still there.
	Expected      repo.CommitID `json:"expected"`
	Commit        repo.CommitID `json:"commit"`
	Tree          repo.TreeID   `json:"tree"`
	Permit        string        `json:"permit,omitempty"`
	PolicyDigest  string        `json:"policyDigest"`
	PolicyVersion int           `json:"policyVersion"`
	Evidence      []Proof       `json:"evidence"`
	// BreakGlass is set when a person's word, and not the evidence, allows it.
	BreakGlass *BrokenGlass `json:"breakGlass,omitempty"`
}

// Waivers has a clause for each check that let the candidate land without having passed, or one for having had none.
func (i Intent) Waivers() (waivers []string) {
	if i.BreakGlass != nil {
		return []string{i.BreakGlass.clause()}
	}
	if len(i.Evidence) == 0 {
		return []string{"the policy required no check of its candidate"}
	}
	for _, proof := range i.Evidence {
		if proof.Status == CheckOverridden {
			waivers = append(waivers, withReason(proof.Producer+" overrode the check "+proof.Check, proof.OverrideReason))
		} else if proof.Quarantined && proof.Status != CheckPassed {
			waivers = append(waivers, "the check "+proof.Check+" was quarantined, and did not pass")
		}
	}
	return waivers
}

// Submission is one try at moving the target.
type Submission struct {
	Intent
	// Number counts the queue's submissions from 1.
	Number int             `json:"number"`
	State  SubmissionState `json:"state"`
	Pushes int             `json:"pushes"`
	Detail string          `json:"detail,omitempty"`
	// ActualHead and ActualTree are what reading the target back found.
	ActualHead repo.CommitID `json:"actualHead,omitempty"`
	ActualTree repo.TreeID   `json:"actualTree,omitempty"`
	// Merged is the commit that landed in Commit's place, when the forge made one.
	Merged repo.CommitID `json:"merged,omitempty"`

	PreparedAt time.Time `json:"preparedAt"`
	PushedAt   time.Time `json:"pushedAt,omitzero"`
	ResolvedAt time.Time `json:"resolvedAt,omitzero"`
}

// Landed is the commit that a verified submission put on the target.
func (s *Submission) Landed() repo.CommitID { return cmp.Or(s.Merged, s.Commit) }

// Landing is the push to send. A repeated push goes without the permit: it is only ever needed when the remote
// would not let the permit be deleted.
func (s *Submission) Landing() repo.Landing {
	landing := repo.Landing{Expected: s.Expected, Commit: s.Commit}
	if s.Pushes == 1 {
		landing.Permit = s.Permit
	}
	return landing
}

// IncidentKind says what went wrong.
type IncidentKind string

// The kinds of incident.
const (
	// LandingNotShown: the remote accepted a push, and the target does not show it.
	LandingNotShown IncidentKind = "LANDING_NOT_SHOWN"
	// LandingUnresolved: a push that cannot be fenced has had no clear answer, however often it was repeated.
	LandingUnresolved IncidentKind = "LANDING_UNRESOLVED"
	// CandidateCorrupt: a candidate disagreed with a separate merge of the same changes.
	CandidateCorrupt IncidentKind = "CANDIDATE_CORRUPT"
)

// Incident keeps a queue frozen until a person closes it.
type Incident struct {
	ID string `json:"id"`
	// Number counts the queue's incidents from 1.
	Number     int          `json:"number"`
	Kind       IncidentKind `json:"kind"`
	Detail     string       `json:"detail"`
	Submission string       `json:"submission,omitempty"`
	OpenedAt   time.Time    `json:"openedAt"`
	// Closure is nil while it is open.
	Closure *Note `json:"closure,omitempty"`
}
