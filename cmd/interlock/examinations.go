package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/text"
)

func fine(name, format string, args ...any) []finding {
	return []finding{{Name: name, Status: verdictOK, Detail: fmt.Sprintf(format, args...)}}
}

func wrong(name, detail, hint string) []finding {
	return []finding{{Name: name, Status: verdictProblem, Detail: detail, Hint: hint}}
}

func examineRemote(ctx context.Context, api *client.Client, queue client.Queue) ([]finding, error) {
	probe, err := api.Probe(ctx, queue.Name)
	switch {
	case err != nil:
		return nil, err
	case !probe.OK:
		return wrong("remote", valueOf(probe.Problem), cmp.Or(valueOf(probe.Hint), "check that the server's machine can reach "+queue.Repo)), nil
	case queue.Health == client.HealthUnhealthy && !valueOf(queue.TargetAlarm).Red:
		return wrong("remote", "it answers now, but: "+strings.Join(queue.Notices, " "), "check that the queue's credential may push"), nil
	}
	return fine("remote", "it answers, and %s is at %s", queue.Target, shortCommit(valueOf(probe.Head))), nil
}

func examineRunners(ctx context.Context, api *client.Client, queue client.Queue) ([]finding, error) {
	hasCommand := func(check client.Check) bool { return !check.External }
	checks := slices.Concat(queue.Policy.Checks, queue.Policy.Proposals.Checks)
	if queue.Enablement.State == client.EnablementStateEnabled {
		checks = append(checks, queue.Policy.PostMerge.Checks...)
	}
	if !slices.ContainsFunc(checks, hasCommand) {
		return fine("runners", "no check needs one"), nil
	}
	answering, err := api.Server(ctx)
	switch {
	case err != nil:
		return nil, err
	case answering.Runners == 0:
		return wrong("runners", "there are none, so checks with a command never start", "restart the server with: interlock serve --runners 2"), nil
	case answering.Runners < queue.Slots && slices.ContainsFunc(queue.Policy.Checks, hasCommand):
		// The queue works all the same, so this is no problem.
		return []finding{{
			Name: "runners", Status: verdictOK,
			Detail: fmt.Sprintf("%s can run at once, but the queue has %d slots, so candidates wait for one another", text.Count(answering.Runners, "check"), queue.Slots),
			Hint:   fmt.Sprintf("restart the server with --runners %d, or: interlock queue policy set %s --slots %d", queue.Slots, queue.Name, answering.Runners),
		}}, nil
	}
	return fine("runners", "%s can run at once", text.Count(answering.Runners, "check")), nil
}

func examineProducers(ctx context.Context, api *client.Client, queue client.Queue) ([]finding, error) {
	postMerge := mapped(queue.Policy.PostMerge.Checks, func(check client.Check) client.Check {
		check.Name += " (post-merge)"
		return check
	})
	external := slices.DeleteFunc(slices.Concat(queue.Policy.Checks, postMerge), func(check client.Check) bool { return !check.External })
	if len(external) == 0 {
		return fine("producers", "no check is external"), nil
	}
	if queue.Forge != nil {
		named := mapped(external, func(check client.Check) string { return check.Name + " from " + valueOf(check.Producer) })
		found := fine("producers", "the forge is read for %s", text.List(named, 10))
		// A check that names no producer gets the name of the token that added it, which is seldom CI's on the forge.
		tokens, _ := api.Tokens(ctx, "") // Whoever may not list them goes without the hint.
		for _, check := range external {
			if slices.ContainsFunc(tokens, func(token client.Token) bool { return token.Name == valueOf(check.Producer) }) {
				found[0].Hint = fmt.Sprintf("%s is a token's name here; if CI posts %s on the forge as someone else, set the check's producer to that login",
					valueOf(check.Producer), check.Name)
			}
		}
		return found, nil
	}
	tokens, err := api.Tokens(ctx, "")
	if client.CodeOf(err) == client.CodePermissionDenied {
		return []finding{{Name: "producers", Status: verdictSkipped, Detail: "only an admin can see which tokens exist"}}, nil
	} else if err != nil {
		return nil, err
	}
	var findings []finding
	for _, check := range external {
		findings = append(findings, examineProducer(queue.Name, check.Name, valueOf(check.Producer), tokens)...)
	}
	return findings, nil
}

func examineProducer(queue, check, producer string, tokens []client.Token) []finding {
	create := fmt.Sprintf("interlock token create %s --role reporter", producer)
	i := slices.IndexFunc(tokens, func(token client.Token) bool { return token.Name == producer })
	if i < 0 {
		return wrong("producers", fmt.Sprintf("%s must be reported by the token %s, and there is none", check, producer), create)
	}
	token := tokens[i]
	if !callerWith(token.Role, token.Grants).CanOn(access.ReportChecks, queue) {
		return wrong("producers", fmt.Sprintf("%s must be reported by the token %s, and a %s may not report", check, producer, describeRights(token.Role, token.Grants)),
			fmt.Sprintf("name another producer in the policy, or: interlock token revoke %s && %s", producer, create))
	}
	return fine("producers", "%s is reported by the token %s", check, producer)
}

func examineIncidents(ctx context.Context, api *client.Client, queue client.Queue) ([]finding, error) {
	incidents, err := openIncidents(ctx, api, queue.Name)
	if len(incidents) == 0 {
		return fine("incidents", "none is open"), err
	}
	var findings []finding
	for _, incident := range incidents {
		hint := fmt.Sprintf("look into it, then run: interlock queue incident close %s %s --reason TEXT", queue.Name, shortID(incident.ID))
		findings = append(findings, wrong("incidents", incident.Detail, hint)...)
	}
	return findings, nil
}

// examineSubmission need only read the newest, since no other starts until its outcome is known.
func examineSubmission(ctx context.Context, api *client.Client, queue client.Queue) ([]finding, error) {
	latest, err := client.Collect(api.Submissions(ctx, queue.Name), 1)
	if len(latest) == 0 || latest[0].State != client.SubmissionStateUnknown {
		return fine("submissions", "no push has an unknown outcome"), err
	}
	detail := joined(": ", fmt.Sprintf("the push of %s had no clear answer", shortCommit(latest[0].Commit)), valueOf(latest[0].Detail))
	return wrong("submissions", detail, "it is settled once the remote answers; follow it with: interlock queue submissions "+queue.Name), nil
}

func examineTarget(_ context.Context, _ *client.Client, queue client.Queue) ([]finding, error) {
	switch alarm := queue.TargetAlarm; {
	case alarm == nil:
		return fine("target", "no check is known to fail on it"), nil
	case alarm.Red:
		detail := fmt.Sprintf("it is red at %s with no change on it, or CI is down: %s", shortCommit(alarm.Commit), alarm.Detail)
		return wrong("target", detail, fmt.Sprintf("mend CI, or queue a fix: interlock queue add %s CHANGE --priority emergency", queue.Name)), nil
	default:
		return fine("target", "it is being tested by itself, because %s", alarm.Detail), nil
	}
}

func examineState(_ context.Context, _ *client.Client, queue client.Queue) ([]finding, error) {
	switch {
	case queue.Archived:
		return wrong("state", "the queue is archived", "create another with: interlock queue create"), nil
	case queue.OperationalState != client.OperationalStateActive:
		detail := fmt.Sprintf("the queue was set to %s %s", queue.OperationalState, describeNote(queue.OperationalNote))
		return wrong("state", detail, "interlock queue resume "+queue.Name), nil
	}
	return fine("state", "the queue is %s", queue.OperationalState), nil
}
