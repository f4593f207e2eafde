package e2e

import (
	"encoding/json"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

const stateQuery = `query($name: String!) { queue(name: $name) {
  head operationalState health notices atRest
  items(first: 40) { nodes {
    id change revision state reason detail conflicts position failures requeues landedCommit testedCommit
    candidate { id attempt branch state mergeability base commit tree evidence { check status detail producer deliveries } }
  } }
  candidates(first: 40) { nodes { id attempt branch state reason base commit steps { change } } }
  submissions(first: 40) { nodes { state detail commit tree actualTree pushes } }
  incidents(first: 10) { nodes { id kind detail closure { actor reason } } }
  bypasses(first: 10) { nodes { from to rewritten } }
} }`

// queueState is a queue as the API shows it. Items are oldest first, and the other lists newest first.
type queueState struct {
	Head                     repo.CommitID
	OperationalState, Health string
	Notices                  []string
	AtRest                   bool
	Items                    page[item]
	Candidates               page[candidate]
	Submissions              page[submission]
	Incidents                page[incident]
	Bypasses                 page[bypass]
}

type page[T any] struct{ Nodes []T }

type item struct {
	ID, Change, State, Reason, Detail    string
	Revision, LandedCommit, TestedCommit repo.CommitID
	Conflicts                            []string
	Position, Failures, Requeues         int
	Candidate                            candidate
}

type candidate struct {
	ID, Branch, State, Reason, Mergeability string
	Attempt                                 int
	Base, Commit                            repo.CommitID
	Tree                                    repo.TreeID
	Steps                                   []step
	Evidence                                []evidence
	// Paths comes only from queue candidate show.
	Paths []string
}

type step struct {
	Change   string
	Revision repo.CommitID
}

type evidence struct {
	Check, Status, Detail, Producer string
	Deliveries                      int
	// Output comes only from queue candidate show --output.
	Output struct{ Text string }
}

type submission struct {
	State, Detail    string
	Commit           repo.CommitID
	Tree, ActualTree repo.TreeID
	Pushes           int
}

type incident struct {
	ID, Kind, Detail string
	Closure          *note
}

type note struct{ Actor, Reason string }

type bypass struct {
	From, To  repo.CommitID
	Rewritten bool
}

// item is a change's latest item, or the zero item.
func (s queueState) item(change string) item {
	for _, found := range slices.Backward(s.Items.Nodes) {
		if found.Change == change {
			return found
		}
	}
	return item{}
}

// submissionStates is oldest first.
func (s queueState) submissionStates() (states []string) {
	for _, found := range slices.Backward(s.Submissions.Nodes) {
		states = append(states, found.State)
	}
	return states
}

func (s queueState) String() string {
	text, _ := json.MarshalIndent(s, "", " ")
	return string(text)
}

// check is what is known of one of the candidate's checks, or the zero evidence.
func (c candidate) check(name string) evidence {
	for _, found := range c.Evidence {
		if found.Check == name {
			return found
		}
	}
	return evidence{}
}

type admission struct {
	Outcome, Reason, Detail string
	Item                    item
}

// firstAdmission reads the answer to queue add.
func firstAdmission(a answer) admission {
	a.t.Helper()
	return decode[struct{ Admissions []admission }](a).Admissions[0]
}
