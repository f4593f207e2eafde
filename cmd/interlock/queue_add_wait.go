package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

const (
	// maxReadSingly is how many items are cheaper to read one by one than by listing the line.
	maxReadSingly = 5
	// maxExplained bounds the failures that are told in full.
	maxExplained = 10
)

// landing follows the items of one "queue add --wait".
type landing struct {
	*app
	queue      string
	admissions []admission
	// notices are those that have been said, and still held at the last look.
	notices []string
	// unready has the ids of items that are NOT_READY with no check of their proposal under way.
	unready map[string]bool
	// api is the client that last had an answer.
	api *client.Client
}

func waitFlags(cmd *cobra.Command, wait *bool, timeout *time.Duration) {
	cmd.Flags().BoolVar(wait, "wait", false, "wait until what is queued has landed or left the line")
	durationFlag(cmd, timeout, "timeout", "stop waiting after this `DURATION`; the changes stay queued")
	addCheck(cmd, func([]string) error {
		if cmd.Flags().Changed("timeout") && !*wait {
			return errors.New("--timeout needs --wait")
		}
		return nil
	})
}

// awaitLanding waits until no admitted item is in line, and fails unless all of them landed. shape gives the result's JSON.
func awaitLanding[Shape any](
	ctx context.Context, a *app, api *client.Client, queue string, result addResult, timeout time.Duration, shape func(addResult) Shape,
) error {
	l := &landing{app: a, queue: queue, admissions: result.Admissions, unready: map[string]bool{}, api: api}
	for _, each := range l.admissions {
		a.out.Say("%s", admissionStatus(each.Admission))
	}
	err := a.poll(ctx, api, timeout, l.look)
	waiting := l.inLine()
	switch timedOut := errors.Is(err, errTimedOut); {
	case timedOut && len(waiting) == 0:
		err = nil
	case timedOut:
		err = fault.New(fault.DeadlineExceeded, "%s did not land within %s, and may yet", text.List(mapped(waiting, changeOf), 5), text.Duration(timeout)).
			Try("interlock queue explain %s %s", queue, text.ShellWord(waiting[0].Change))
	}
	var details []func(*console.Page)
	var stopped []string
	for i := range l.admissions {
		each := &l.admissions[i]
		if each.Item == nil || slices.Contains(waiting, each) || isInTarget(each.Item.Item) {
			continue
		}
		if stopped = append(stopped, each.Change); len(stopped) <= maxExplained {
			details = append(details, l.explain(ctx, each.Item))
		}
	}
	result.problems = problemsOf(err)
	printErr := console.Print(a.out, shape(result), l.summarise)
	a.out.Aside(func(page *console.Page) {
		for _, detail := range details {
			detail(page)
		}
	})
	if len(stopped) > 0 {
		err = several(err, fault.New(fault.FailedPrecondition, "%s did not land", text.List(stopped, 5)))
	}
	result.Admissions = slices.DeleteFunc(slices.Clone(result.Admissions), func(each admission) bool {
		return valueOf(each.Reason) == client.ReasonAlreadyInTarget
	})
	return several(printErr, err, result.rejections())
}

func (i followedItem) isBlockedBy(reason client.Reason) bool {
	return i.State == client.ItemStateBlocked && valueOf(i.Reason) == reason
}

func changeOf(each *admission) string { return each.Change }

// isInTarget reports whether the target has all that the item brings, whoever put it there.
func isInTarget(item client.Item) bool {
	return item.State == client.ItemStateCompleted ||
		item.State == client.ItemStateCancelled && slices.Contains([]client.Reason{client.ReasonAlreadyInTarget, client.ReasonAlreadyLanded}, valueOf(item.Reason))
}

// inLine returns the admissions that may land with nobody's help: those in line, those that wait for room there or for
// their proposal's checks, and those that wait for such a one. One has no item yet while the read models lag.
func (l *landing) inLine() []*admission {
	awaited := map[string]bool{}
	isAwaited := func(each admission) bool {
		if each.Item == nil {
			return each.Outcome != client.AdmissionOutcomeRejected
		}
		item := each.Item
		return item.State.InLine() || item.isBlockedBy(client.ReasonQueueFull) || item.isBlockedBy(client.ReasonNotReady) && !l.unready[item.ID] ||
			item.isBlockedBy(client.ReasonDependencyBlocked) && slices.ContainsFunc(item.Dependencies, func(d client.Dependency) bool { return awaited[d.Change] })
	}
	for known := -1; known < len(awaited); {
		known = len(awaited)
		for _, each := range l.admissions {
			if isAwaited(each) {
				awaited[each.Change] = true
			}
		}
	}
	var waiting []*admission
	for i, each := range l.admissions {
		if awaited[each.Change] {
			waiting = append(waiting, &l.admissions[i])
		}
	}
	return waiting
}

func (l *landing) look(ctx context.Context, api *client.Client) (progress, error) {
	waiting := l.inLine()
	if len(waiting) == 0 {
		return finished, nil
	}
	found, err := l.refresh(ctx, api, waiting)
	if err == nil && len(l.inLine()) == 0 {
		// One that was set aside earlier may have been brought back meanwhile.
		_, err = l.refresh(ctx, api, l.setAsideBefore(waiting))
	}
	if err != nil {
		return unchanged, err
	}
	if l.api = api; len(l.inLine()) == 0 {
		return finished, nil
	}
	return found, l.sayNewNotices(ctx, api)
}

func (l *landing) setAsideBefore(justRead []*admission) (others []*admission) {
	for i := range l.admissions {
		if each := &l.admissions[i]; each.Item != nil && !isInTarget(each.Item.Item) && !slices.Contains(justRead, each) {
			others = append(others, each)
		}
	}
	return others
}

// refresh reads the items of some admissions again, and tells of those that have moved.
func (l *landing) refresh(ctx context.Context, api *client.Client, admissions []*admission) (progress, error) {
	line, err := l.readLine(ctx, api, len(admissions))
	if err != nil {
		return unchanged, err
	}
	found := unchanged
	for _, each := range admissions {
		item, err := l.readItem(ctx, api, each, line)
		if err == nil && (followedItem{Item: item}).isBlockedBy(client.ReasonNotReady) {
			item, err = l.readUnready(ctx, api, item)
		}
		if each.Item == nil && client.CodeOf(err) == client.CodeNotFound {
			continue
		} else if err != nil {
			return unchanged, err
		}
		if each.Item == nil || each.Item.State != item.State || item.State.InLine() && itemNote(each.Item.Item) != itemNote(item) {
			found = moved
			if item.State.InLine() || len(l.admissions) > 1 {
				l.out.Say("%s", withEstimate(item))
			}
		}
		each.Item = &followedItem{Item: item}
	}
	return found, nil
}

// readLine returns the items in line by id, or none when reading each is cheaper.
func (l *landing) readLine(ctx context.Context, api *client.Client, waiting int) (map[string]client.Item, error) {
	line := map[string]client.Item{}
	if waiting <= maxReadSingly {
		return line, nil
	}
	for item, err := range api.Line(ctx, l.queue) {
		if err != nil {
			return nil, err
		}
		line[item.ID] = item
	}
	return line, nil
}

func (l *landing) readItem(ctx context.Context, api *client.Client, each *admission, line map[string]client.Item) (client.Item, error) {
	if each.Item == nil {
		return api.Item(ctx, l.queue, each.Change)
	}
	if item, listed := line[each.Item.ID]; listed {
		return item, nil
	}
	return api.Item(ctx, l.queue, each.Item.ID)
}

// readUnready finds out whether an item waits for its proposal's checks, or for a person.
func (l *landing) readUnready(ctx context.Context, api *client.Client, item client.Item) (client.Item, error) {
	proposal, err := api.Proposal(ctx, l.queue, item.Change)
	if err != nil && client.CodeOf(err) != client.CodeNotFound {
		return item, err
	}
	if proposal.State == client.ProposalStateWaiting || proposal.State == client.ProposalStateRunning {
		delete(l.unready, item.ID)
		return item, nil
	}
	// The checks may have passed since the item was read.
	item, err = api.Item(ctx, l.queue, item.ID)
	l.unready[item.ID] = err == nil
	return item, err
}

// sayNewNotices tells of a pause or a failing remote, which would otherwise look like a slow check.
func (l *landing) sayNewNotices(ctx context.Context, api *client.Client) error {
	queue, err := api.Queue(ctx, l.queue)
	if err != nil {
		return err
	}
	for _, notice := range queue.Notices {
		if !slices.Contains(l.notices, notice) {
			l.out.Say("%s", notice)
		}
	}
	l.notices = queue.Notices
	return nil
}

func (l *landing) summarise(page *console.Page) {
	for _, each := range l.admissions {
		if each.Item == nil {
			page.Line("%s", admissionStatus(each.Admission))
		} else {
			page.Line("%s", itemStatus(each.Item.Item))
		}
	}
}
