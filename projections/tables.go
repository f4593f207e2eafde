package projections

import (
	"time"

	"github.com/goccy/go-json"

	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// all lists every projection. Each is made from what the domain's own fold touched, so none can disagree with a decision.
var all = []projection{
	summaries, items, timelines, candidates, evidence, submissions, incidents, bypasses, policies, queueLog, validations, breakages, proposals, activity,
	pipelineRuns,
}

// Names lists the projections.
func Names() []string {
	names := make([]string, len(all))
	for i, p := range all {
		names[i] = p.frame().name
	}
	return names
}

func each[T any](values []T, pass func(T)) {
	for _, value := range values {
		pass(value)
	}
}

func unlessNil[T any](value *T, pass func(*T)) {
	if value != nil {
		pass(value)
	}
}

var summaries = &table[*queue.State]{
	layout:   layout{name: "queue_summary", version: 3, single: true},
	changed:  func(s step, pass func(*queue.State)) { pass(s.state) },
	identify: func(state *queue.State) (int, bool) { return 0, state.Archived },
	body:     func(state *queue.State) ([]byte, error) { return json.Marshal(state.Summary()) },
}

const isSetAside = "state IN ('" + string(queue.ItemBlocked) + "', '" + string(queue.ItemFailed) + "', '" + string(queue.ItemStale) + "')"

var items = &table[*queue.Item]{
	layout: layout{
		name: "item_status", version: 2, columns: []string{"id", "change", "pinned", "state", "landed", "reverts"},
		indexes: []string{
			"(tenant, queue, id)", "(tenant, queue, change, number)", "(tenant, queue, pinned)", "(tenant, queue, state, number)",
			"(tenant, queue, landed) WHERE landed <> ''", "(tenant, queue, number) WHERE NOT final",
			"(tenant, queue, reverts) WHERE reverts <> ''", "(tenant, queue, number) WHERE NOT final AND " + isSetAside,
		},
	},
	changed:  func(s step, pass func(*queue.Item)) { each(s.state.Touched.Items, pass) },
	identify: func(item *queue.Item) (int, bool) { return item.Number, item.Closed },
	search: func(item *queue.Item) []string {
		return []string{string(item.ID), item.Change.Name, string(item.Change.Revision), string(item.State), string(item.LandedCommit), string(item.Reverts)}
	},
	current: func(state queue.State, pass func(*queue.Item)) {
		for _, item := range state.Items.All() {
			pass(item)
		}
	},
}

func isFinished(candidate *queue.Candidate) bool { return !candidate.FinishedAt.IsZero() }

func touchedCandidates(s step, pass func(*queue.Candidate)) { each(s.state.Touched.Candidates, pass) }

func currentCandidates(state queue.State, pass func(*queue.Candidate)) { each(state.Candidates, pass) }

func identifyAttempt(candidate *queue.Candidate) (int, bool) {
	return candidate.Attempt, isFinished(candidate)
}

// Candidate is one attempt of a candidate. Its evidence is read separately, so its mergeability is stored.
type Candidate struct {
	queue.Candidate
	Judged queue.Mergeability `json:"mergeability"`
}

// CandidateOf is a candidate as its row has it.
func CandidateOf(candidate *queue.Candidate) *Candidate {
	row := &Candidate{*candidate, candidate.Mergeability()}
	row.Evidence, row.Earlier = nil, nil
	return row
}

var candidates = &table[*queue.Candidate]{
	layout: layout{
		name: "candidates", version: 3, columns: []string{"id", "commit_id", "state"},
		indexes: []string{"(tenant, id)", "(tenant, commit_id)"},
	},
	changed: touchedCandidates, current: currentCandidates, identify: identifyAttempt,
	search: func(c *queue.Candidate) []string { return []string{string(c.ID), string(c.Commit), string(c.State)} },
	body:   func(candidate *queue.Candidate) ([]byte, error) { return json.Marshal(CandidateOf(candidate)) },
}

// Results is the evidence of one attempt of a candidate, with that of its reruns.
type Results struct {
	Candidate queue.CandidateID `json:"candidate"`
	Attempt   int               `json:"attempt"`
	Evidence  []queue.Evidence  `json:"evidence"`
	Earlier   []queue.Evidence  `json:"earlier,omitempty"`
}

// ResultsOf is a candidate's evidence as its row has it.
func ResultsOf(c *queue.Candidate) Results { return Results{c.ID, c.Attempt, c.Evidence, c.Earlier} }

var evidence = &table[*queue.Candidate]{
	layout:  layout{name: "evidence", version: 2, columns: []string{"candidate"}, indexes: []string{"(tenant, queue, candidate)"}},
	changed: touchedCandidates, current: currentCandidates, identify: identifyAttempt,
	search: func(candidate *queue.Candidate) []string { return []string{string(candidate.ID)} },
	body:   func(candidate *queue.Candidate) ([]byte, error) { return json.Marshal(ResultsOf(candidate)) },
}

var submissions = &table[*queue.Submission]{
	layout: layout{
		name: "submissions", version: 1, columns: []string{"id", "commit_id", "state", "landed"},
		indexes: []string{"(tenant, queue, id)", "(tenant, queue, commit_id)", "(tenant, queue, landed)"},
	},
	changed: func(s step, pass func(*queue.Submission)) { unlessNil(s.state.Touched.Submission, pass) },
	current: func(state queue.State, pass func(*queue.Submission)) { unlessNil(state.Submission, pass) },
	identify: func(submission *queue.Submission) (int, bool) {
		return submission.Number, !submission.ResolvedAt.IsZero()
	},
	search: func(s *queue.Submission) []string {
		return []string{s.ID, string(s.Commit), string(s.State), string(s.Landed())}
	},
}

var incidents = &table[*queue.Incident]{
	layout:   layout{name: "incidents", version: 1, columns: []string{"id"}},
	changed:  func(s step, pass func(*queue.Incident)) { unlessNil(s.state.Touched.Incident, pass) },
	current:  func(state queue.State, pass func(*queue.Incident)) { each(state.Incidents, pass) },
	identify: func(incident *queue.Incident) (int, bool) { return incident.Number, incident.Closure != nil },
	search:   func(incident *queue.Incident) []string { return []string{incident.ID} },
}

// Bypass is a move of the target by another hand.
type Bypass struct {
	Revision  int           `json:"revision"`
	From      repo.CommitID `json:"from"`
	To        repo.CommitID `json:"to"`
	Fork      repo.CommitID `json:"fork,omitempty"`
	Rewritten bool          `json:"rewritten"`
	At        time.Time     `json:"at"`
	// Unrecorded is true for a move that was found after a restore.
	Unrecorded bool `json:"unrecorded,omitempty"`
}

var bypasses = &table[Bypass]{
	layout: layout{name: "bypasses", version: 1, columns: []string{"head"}, indexes: []string{"(tenant, queue, head)"}},
	search: func(bypass Bypass) []string { return []string{string(bypass.To)} },
	changed: func(s step, pass func(Bypass)) {
		if e, ok := s.Payload.(queue.TargetBypassed); ok {
			pass(Bypass{int(s.revision), e.From, e.To, e.Fork, e.Rewritten, s.At, e.Unrecorded})
		}
	},
	identify: func(bypass Bypass) (int, bool) { return bypass.Revision, true },
}

// PolicyVersion is a queue's policy between two changes.
type PolicyVersion struct {
	Version int           `json:"version"`
	Digest  string        `json:"digest"`
	Policy  policy.Policy `json:"policy"`
}

// PolicyOf is the policy in force.
func PolicyOf(s *queue.Settings) PolicyVersion {
	return PolicyVersion{s.PolicyVersion, s.PolicyDigest, s.Policy}
}

var policies = &table[PolicyVersion]{
	layout: layout{name: "policies", version: 1},
	changed: func(s step, pass func(PolicyVersion)) {
		switch s.Payload.(type) {
		case queue.Created, queue.PolicyAmended:
			pass(PolicyOf(&s.state.Settings))
		}
	},
	identify: func(p PolicyVersion) (int, bool) { return p.Version, true },
}
