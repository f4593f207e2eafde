package queue_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// performGit is what people do to the remote. The commits of a branch b are named b1, b2 and so on.
func (w *world) performGit(l line) bool {
	r, branch := w.remote, l.word(0)
	switch l.verb {
	case "push", "force-push":
		parent := r.branches[branch]
		if l.verb == "force-push" || parent == "" || l.options["on"] != "" {
			parent = cmp.Or(r.branches[l.options["on"]], r.head())
		}
		if merged := r.branches[l.options["with"]]; merged != "" {
			content, _ := r.merge(parent, merged, nil)
			parent = r.commit("merge", content, parent, merged)
		}
		w.commitTo(branch, branch, parent, cmp.Or(l.options["file"], branch+".txt"))
	case "point":
		r.branches[branch] = cmp.Or(r.branches[l.options["at"]], repo.CommitID(w.hashOf(l.options["at"])))
	case "delete":
		delete(r.branches, branch)
	case "bypass":
		w.commitTo(target, "m", r.head(), cmp.Or(l.options["file"], "hotfix.txt"))
	case "merge-by-hand":
		merged, _ := r.merge(r.head(), r.branches[branch], nil)
		r.branches[target] = r.commit("by hand", merged, r.head(), r.branches[branch])
		w.label(string(r.head()), "m")
	case "rewind":
		if parents := r.commits[r.head()].parents; len(parents) > 0 {
			r.branches[target] = parents[0]
			w.audit.rewound()
		}
	case "remote":
		r.hasPermits, r.keepsPermits = branch != "without-permits", branch == "keeps-permits"
	default:
		return false
	}
	return true
}

func (w *world) commitTo(branch, kind string, parent repo.CommitID, path string) {
	name := w.next(kind)
	w.remote.branches[branch] = w.remote.edit(parent, path, name)
	w.labels[string(w.remote.branches[branch])] = name
}

// change looks a branch up, first pushing it if there is none.
func (w *world) change(branch string) repo.Change {
	if w.remote.branches[branch] == "" {
		w.do("push " + branch)
	}
	return w.remote.change(branch)
}

func (w *world) itemID(change string) queue.ItemID {
	if item := w.items[change]; item != nil {
		return item.ID
	}
	return queue.ItemID(change)
}

func enum[T ~string](written string) T {
	return T(strings.ToUpper(strings.ReplaceAll(written, "-", "_")))
}

func (l line) number(option string) *int {
	if n, err := strconv.Atoi(l.options[option]); err == nil {
		return &n
	}
	return nil
}

var operations = map[string]queue.OperationalState{
	"resume": queue.Active, "drain": queue.DrainOnly, "pause": queue.OperationPaused, "freeze": queue.OperationFrozen,
}

// performRequest is what people ask of the queue. The items of a branch b are named b.1, b.2 and so on.
func (w *world) performRequest(l line) bool {
	id, reason := w.itemID(l.word(0)), l.options["reason"]
	switch l.verb {
	case "create":
		w.create(l)
	case "policy":
		w.decide("ops", queue.ChangePolicy{Amendment: w.amendment(l), Reason: reason, ExpectedVersion: l.number("version")})
	case "credential":
		w.decide("ops", queue.ChangeCredential{Credential: l.word(0)})
	case "add":
		w.add(l)
	case "retry":
		change := w.change(l.word(0))
		if events, ok := w.decide("dev", queue.Retry{Item: id, Change: change}); ok {
			w.sayAdmission(events, change)
		}
	case "remove":
		w.stop("dev", id, queue.Cancel{Item: id, Reason: reason})
	case "hold":
		w.stop("ops", id, queue.Hold{Item: id, Reason: reason})
	case "release":
		w.decide("ops", queue.Release{Item: id})
	case "prioritize":
		w.decide("ops", queue.Prioritize{Item: id, Priority: enum[queue.Priority](l.word(1)), Reason: reason})
	case "override":
		w.decide("admin", queue.OverrideCheck{Item: id, Check: l.word(1), Reason: reason})
	case "break-glass":
		w.decide("oncall", queue.BreakGlass{Item: id, Reason: reason})
	case "resume", "drain", "pause", "freeze":
		caller := access.Caller{Actor: "ops", Role: enum[access.Role](cmp.Or(l.options["role"], "operator"))}
		w.decide("ops", queue.Operate{State: operations[l.verb], Reason: reason, AllowHotfixes: l.word(0) == "hotfixes", ExpectedVersion: l.number("version"), Caller: caller})
	case "close-incident":
		for number := range w.state.IncidentCount {
			w.decide("ops", queue.CloseIncident{Incident: fmt.Sprint("I", number+1), Resolution: reason})
		}
	case "archive":
		w.decide("ops", queue.Archive{Reason: reason})
	default:
		return false
	}
	return true
}

// stop removes or holds an item.
func (w *world) stop(actor string, id queue.ItemID, command queue.Command) {
	if events, ok := w.decide(actor, command); ok && w.state.IsPending(events, id) {
		w.say("answer: pending")
	}
}

func (l line) amendment() policy.Amendment {
	amendment := policy.Amendment{
		Mode: enum[policy.Mode](l.options["mode"]), Quarantine: strings.Fields(l.options["quarantine"]), Unquarantine: strings.Fields(l.options["unquarantine"]),
		Strategy: enum[repo.Strategy](l.options["strategy"]), Slots: l.number("slots"),
	}
	if glass := l.options["glass"]; glass != "" {
		amendment.AllowBreakGlass = new(glass == "on")
	}
	if l.file != "" {
		amendment.File = &l.file
	}
	for name := range strings.FieldsSeq(l.options["check"]) {
		amendment.Checks = append(amendment.Checks, policy.Check{Name: name, Command: "make " + name})
	}
	for name := range strings.FieldsSeq(l.options["external"]) {
		amendment.Checks = append(amendment.Checks, policy.Check{Name: name, External: true, Producer: "ci"})
	}
	for name := range strings.FieldsSeq(l.options["post"]) {
		amendment.PostMergeChecks = append(amendment.PostMergeChecks, policy.Check{Name: name, Command: "make " + name})
	}
	amendment.RemovePostMergeChecks = strings.Fields(l.options["remove-post"])
	amendment.RemoveChecks = strings.Fields(l.options["remove"])
	return amendment
}

// amendment makes the queue serial and without reruns, unless the story has named a mode.
func (w *world) amendment(l line) policy.Amendment {
	w.plans = w.plans || l.options["mode"] != "" || strings.Contains(l.file, "mode:")
	if !w.plans && (l.file != "" || l.verb == "create") {
		l.file += "\nmode: serial\nslots: 1\nretries: {infrastructure: 0, provider: 0}"
	}
	return l.amendment()
}

func (w *world) create(l line) {
	rules, err := policy.Default().Amend(w.amendment(l), "ci")
	if err != nil {
		w.sayError(err)
		return
	}
	w.decide("ops", queue.Create{Definition: queue.Created{
		ID: "id-of-q", Name: cmp.Or(l.word(0), "q"), Repository: "localhost/app", Head: w.remote.head(), Policy: rules, PolicyDigest: rules.Digest(),
		Remote: repo.Remote{Tenant: access.DefaultTenant, URL: "/app", Target: target},
	}})
}

func (w *world) add(l line) {
	request := queue.Enqueue{Priority: enum[queue.Priority](l.options["priority"]), Strategy: enum[repo.Strategy](l.options["strategy"])}
	request.Risk = enum[planner.Risk](l.options["risk"])
	for _, branch := range l.words {
		id := fmt.Sprint(branch, ".", w.counts[branch+"."]+1)
		change := w.change(branch)
		applicant := queue.Applicant{NewID: queue.ItemID(id), Change: change}
		for _, commit := range change.Commits {
			applicant.Paths = append(applicant.Paths, w.remote.diff(w.remote.commits[commit].parents[0], commit)...)
		}
		request.Changes = append(request.Changes, applicant)
	}
	for branch := range strings.FieldsSeq(l.options["after"]) {
		request.After = append(request.After, w.change(branch))
	}
	events, ok := w.decide("dev", request)
	for _, applicant := range request.Changes {
		if w.itemID(applicant.Change.Name) == applicant.NewID {
			w.next(applicant.Change.Name + ".")
		}
		if ok {
			w.sayAdmission(events, applicant.Change)
		}
	}
}

// sayAdmission gives the answer wherever the events do not make it plain.
func (w *world) sayAdmission(events []event.Payload, change repo.Change) {
	if answer := w.state.Admission(events, change); answer.Outcome == queue.Deferred || len(events) == 0 {
		w.say("answer: %s", words(answer.Outcome, answer.Item, answer.Reason))
	}
}
