package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// Explanation says in plain sentences why an item is where it is.
type Explanation struct {
	Summary string
	// Details give the causes behind the summary.
	Details []string
	// WaitsFor lists what must happen before the item moves.
	WaitsFor []string
	// Advice is what a person can do about it, if anything is needed.
	Advice string
}

// sentence formats a sentence that does not start with a name, since it capitalises the first letter.
func sentence(format string, args ...any) string {
	written := fmt.Sprintf(format, args...)
	first, size := utf8.DecodeRuneInString(written)
	return fullStop(string(unicode.ToUpper(first)) + written[size:])
}

// sentenceOf makes a sentence of a clause that may start with the target's name or a commit's id, which stay as they are.
func (s Settings) sentenceOf(clause string) string {
	first, _, _ := strings.Cut(clause, " ")
	if first == s.Remote.Target || len(first) >= MinCommitPrefix && strings.Trim(first, "0123456789abcdef") == "" {
		return fullStop(clause)
	}
	return sentence("%s", clause)
}

func fullStop(written string) string { return strings.TrimSuffix(written, ".") + "." }

// Explain explains an item, live or closed, given its prospect and how many checks the runners present could
// run at once.
func (s State) Explain(item *Item, prospect Prospect, runners int) Explanation {
	if live := s.Item(item.ID); live != nil {
		item = live
	}
	name := item.Change.Name
	switch {
	case item.State == ItemCompleted:
		explanation := Explanation{Summary: fmt.Sprintf("%s landed on %s as %s.", name, s.Remote.Target, item.LandedCommit.Short())}
		explanation.Details = []string{sentence("the commit %s %s as candidate %s, and the target was read back to verify it",
			item.TestedCommit.Short(), wasTested(item.ByBreakGlass), item.Candidate.Short())}
		if item.ByForge && item.LandedCommit != item.TestedCommit {
			explanation.Details = append(explanation.Details, "The forge made the commit that landed. Its tree was found to be the tested one only afterwards.")
		}
		if item.Cancellation != nil {
			explanation.Details = append(explanation.Details, sentence("the removal that %s asked for came after the push had been decided", item.Cancellation.Actor))
		}
		return explanation
	case item.State == ItemCancelled:
		return Explanation{Summary: fullStop(name + " left the queue without being landed by it: " + item.Detail)}
	case item.State.IsSetAside():
		return s.explainSetAside(item)
	}
	explanation := s.explainInLine(item, runners)
	explanation.Details = slices.Concat(explanation.Details, s.explainStanding(item, prospect), s.Summary().Notices(1))
	if !s.isSubmitting(item.ID) {
		explanation.WaitsFor = append(explanation.WaitsFor, s.holdsOn(item)...)
	}
	return explanation
}

// holdsOn lists what keeps an item from landing, however its checks end.
func (s State) holdsOn(item *Item) (holds []string) {
	hotfix := item.Priority == Emergency
	if !s.movesTarget() && (!hotfix || !s.Operation.AllowHotfixes) {
		holds = append(holds, "the queue to be resumed")
	}
	if s.Freeze != nil && (!hotfix || !s.Freeze.AllowHotfixes) {
		holds = append(holds, "the freeze window "+s.Freeze.Name+" to end")
	}
	if s.isRed() && item.State == ItemWaiting {
		holds = append(holds, s.Remote.Target+" to pass again")
	}
	return holds
}

// predicate says of an item that it is set aside in this state.
func (s ItemState) predicate() string {
	if s == ItemFailed {
		return "failed"
	}
	return "is " + strings.ToLower(string(s))
}

func (s State) explainSetAside(item *Item) Explanation {
	explanation := Explanation{Summary: fullStop(fmt.Sprintf("%s %s: %s", item.Change.Name, item.State.predicate(), item.Detail))}
	if item.SupersededBy != "" {
		explanation.Details = []string{sentence("a newer revision was queued as item %.8s", item.SupersededBy)}
		return explanation
	}
	explanation.Details = []string{"It holds up nothing but the changes that depend on it."}
	if item.Failures > 0 {
		explanation.Details = append(explanation.Details,
			sentence("the revision %s has been ejected %s, of %d allowed", item.Change.Revision.Short(), text.Count(item.Failures, "time"), s.Policy.FailureBudget))
	}
	command := func(verb string) string {
		return fmt.Sprintf("interlock queue %s %s %s", verb, s.Name, text.ShellWord(item.Change.Name))
	}
	switch {
	case item.Reason == ManualHold:
		explanation.WaitsFor, explanation.Advice = []string{"its hold to be lifted"}, "Lift the hold with: "+command("release")
	case item.Reason == NotReady && (item.Assessment == nil || len(item.Assessment.Blockers) == 0) && s.lacksPass(item.Change.Name, item.Change.Revision):
		explanation.WaitsFor = []string{"its proposal checks to pass"}
		explanation.Advice = fmt.Sprintf("It then joins the line by itself. See them with: interlock proposal show %s %s", s.Name, text.ShellWord(item.Change.Name))
	case item.Reason == ReviewMissing || item.Reason == NotReady:
		explanation.WaitsFor, explanation.Advice = []string{"its pull request to be ready"}, "It joins the line by itself once nothing is missing."
	case item.Reason == QueueFull:
		explanation.WaitsFor, explanation.Advice = []string{"room in the line"}, "It joins the line by itself, in its turn."
	case item.Reason == BatchFailed:
		explanation.Advice = fmt.Sprintf("Read the checks with: interlock queue candidate show %s --output. If this change is not the cause, run: %s", item.Candidate.Short(), command("retry"))
	case item.Reason == DependencyBlocked && !s.needsRequeue(item):
		explanation.WaitsFor, explanation.Advice = dependencyNames(item), "It goes on by itself once what it depends on is back in line."
	case item.Reason == DependencyBlocked:
		explanation.Advice = "Queue that change again, or land this one as it is with: " + command("retry")
	case item.Reason == Conflict || item.Reason == StrategyUnsuitable:
		explanation.Advice = fmt.Sprintf("Bring it up to date with %s, push, and run: %s", s.Remote.Target, command("add"))
	case item.State == ItemStale:
		explanation.Advice = "Queue its present revision with: " + command("add")
	case item.Refunded && len(item.Overrides) > 0:
		explanation.Advice = "Once the queue takes changes again, run: " + command("retry")
	case item.Refunded:
		explanation.Advice = fmt.Sprintf("Once %s passes again, run: %s", s.Remote.Target, command("retry"))
	case item.State == ItemFailed:
		explanation.Advice = fmt.Sprintf("Read the checks with: interlock queue candidate show %s --output. Then push a fix and run: %s", item.Candidate.Short(), command("add"))
	default:
		explanation.Advice = "Once the cause is mended, run: " + command("add")
	}
	return explanation
}

func dependencyNames(item *Item) []string {
	var names []string
	for _, dependency := range item.Dependencies {
		names = append(names, dependency.Change+" to land")
	}
	return names
}

func (s State) explainInLine(item *Item, runners int) Explanation {
	name, candidate := item.Change.Name, s.Candidate(item.Candidate)
	if candidate == nil || item.State == ItemWaiting {
		return s.explainWaiting(item, runners)
	}
	var explanation Explanation
	tested := fmt.Sprintf("candidate %s (commit %s, on %s at %s)", candidate.ID.Short(), candidate.Commit.Short(), s.Remote.Target, candidate.Over().Short())
	passed := "passed"
	if s.glassNote(item.ID) != nil {
		passed = "goes by break-glass"
	}
	switch item.State {
	case ItemSubmitting, ItemSubmitted:
		explanation.Summary = fmt.Sprintf("%s %s, and is being landed as %s.", name, passed, tested)
		explanation.WaitsFor = []string{s.Remote.Target + " to be read back"}
		if item.Cancellation != nil || item.Hold != nil {
			explanation.Details = []string{"A request to stop it is pending, and takes effect only if this push does not land."}
		}
	case ItemReady:
		explanation.Summary = fmt.Sprintf("%s %s as %s, and is next to land.", name, passed, tested)
		if next, _, landing := s.NextLanding(); s.mayLand(candidate) && (!landing || !next.carries(item.ID)) {
			explanation.Summary = fmt.Sprintf("%s %s as %s, and waits for its turn to land.", name, passed, tested)
			explanation.WaitsFor = []string{"the results of candidates that would land before it, or with it"}
			if s.ForgeTrouble != nil {
				explanation.WaitsFor = []string{"the forge to answer again"}
			}
		}
	default:
		explanation.Summary = fmt.Sprintf("%s is being tested as %s.", name, tested)
	}
	if s.Policy.Mode != planner.Serial || candidate.Purpose != planner.Train {
		explanation.Details = append(explanation.Details, s.explainCompany(item, candidate)...)
	}
	explanation.Details = append(explanation.Details, explainReruns(candidate)...)
	if candidate.PublishedAt.IsZero() {
		explanation.WaitsFor = append(explanation.WaitsFor, "the branch "+candidate.Branch+" to be pushed")
	}
	for _, evidence := range candidate.Evidence {
		explanation.Details = append(explanation.Details, s.explainCheck(candidate, evidence, runners))
		if evidence.Status.IsOpen() {
			explanation.WaitsFor = append(explanation.WaitsFor, "the check "+evidence.Check)
		}
	}
	return explanation
}

func (s State) explainCheck(candidate *Candidate, evidence Evidence, runners int) string {
	check, branch := evidence.Definition, cmp.Or(evidence.Branch, candidate.Branch)
	switch {
	case !evidence.Status.IsOpen():
		return sentence("%s", evidence.outcome())
	case evidence.Status == CheckRunning:
		return sentence("the check %s is running on %s, with a limit of %s", check.Name, cmp.Or(evidence.Runner, evidence.Producer), check.Timeout)
	case evidence.Queued:
		return sentence("the check %s waits for one of the runners of %s", check.Name, check.Producer)
	case check.External && evidence.Misdirected != "":
		return sentence("the check %s was reported on %s, the change's own head, which does not count; %s must report on %s",
			check.Name, evidence.Misdirected.Short(), check.Producer, branch)
	case check.External:
		return sentence("the check %s waits for %s to report on %s, which must begin within %s", check.Name, check.Producer, branch, check.StartTimeout)
	case !s.tests(candidate.Purpose):
		return sentence("the check %s starts when the queue is resumed", check.Name)
	case runners == 0 && len(s.wantedLabels()) == 0:
		return sentence("the check %s cannot start, because %s", check.Name, s.noRunner())
	case len(check.Labels) > 0:
		return sentence("the check %s waits for a free runner labelled %s", check.Name, text.List(check.Labels, len(check.Labels)))
	}
	return sentence("the check %s waits for a free runner", check.Name)
}

func (s State) explainWaiting(item *Item, runners int) Explanation {
	var ahead []string
	overtaking := 0
	for other := range s.InOrder() {
		if other.ID == item.ID {
			break
		}
		ahead = append(ahead, other.Change.Name)
		if other.QueuedAt.After(item.QueuedAt) && slices.Index(Priorities(), other.Priority) > slices.Index(Priorities(), item.Priority) {
			overtaking++
		}
	}
	explanation := Explanation{
		Summary:  fmt.Sprintf("%s is waiting at position %d of %d.", item.Change.Name, len(ahead)+1, s.Line.Len()),
		WaitsFor: dependencyNames(item),
	}
	say := func(format string, args ...any) {
		explanation.Details = append(explanation.Details, sentence(format, args...))
	}
	switch failed := item.Reason == RequiredCheckFailed || item.Reason == EvidenceIncomplete || item.Reason == PushRefused; {
	case s.isSeparated(item):
		say("it keeps its place, but is not tested with those ahead: %s", item.Detail)
		explanation.WaitsFor = append(explanation.WaitsFor, s.Item(item.Behind).Change.Name+" to land or leave")
	case item.Detail != "" && failed && item.Behind == "":
		say("its last candidate ended, which by itself is not held against it: %s", item.Detail)
	case item.Detail != "" && item.Behind == "":
		say("its last candidate went stale, which is not held against it: %s", item.Detail)
	}
	if len(ahead) == 0 && s.occupied() > 0 || len(ahead) > 0 && s.Policy.Mode != planner.Serial {
		say("slots in use: %d of %d", s.occupied(), s.Policy.Rules().Slots)
	}
	if rules := s.Policy.Rules(); rules.Mode == planner.Adaptive && s.occupied() > 0 && s.occupied() < rules.Slots && s.startsChecks() && !s.isRed() {
		say("a slot stays free while no run that the policy allows is worth it")
	}
	if len(ahead) > 0 {
		say("%s, in order of arrival and priority; its own priority is %s", s.explainMode(), policy.Spell(item.Priority))
		explanation.WaitsFor = append(explanation.WaitsFor, fmt.Sprintf("%s ahead: %s", text.Count(len(ahead), "change"), text.List(ahead, 5)))
	}
	if overtaking > 0 {
		say("of those ahead, %d came later with a higher priority", overtaking)
	}
	for _, dependency := range item.Dependencies {
		if dependency.Stacked {
			say("it contains commits of %s, which must therefore land first", dependency.Change)
		} else {
			say("it was queued to land after %s", dependency.Change)
		}
	}
	if runners == 0 && s.runsCommands() {
		say("checks with a command cannot start, because %s", s.noRunner())
	}
	return explanation
}
