package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// Bounds on what "queue show" reads. "queue items" has the rest.
const (
	maxShown       = 50
	maxShownRecent = 5
)

// queueOverview is a queue with the first entries of its lists.
type queueOverview struct {
	client.Queue
	Line              []client.Item           `json:"line"`
	CurrentCandidates []client.TrainCandidate `json:"currentCandidates"`
	// Items are those that are set aside, and then the latest to land.
	Items     []client.Item     `json:"items"`
	Incidents []client.Incident `json:"incidents"`
	Bypasses  []client.Bypass   `json:"bypasses"`

	setAside, landed []client.Item
}

func (a *app) queueShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Show a queue's state, rules, line and recent history",
		Example: "interlock queue show app\ninterlock queue show app --json | jq -r '.line[].change'\ninterlock queue show app --at 2030-01-31T09:00:00Z",
	}
	moment := momentFlags(cmd)
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		overview, err := readOverview(ctx, api.At(*moment), args[0])
		if err != nil {
			return err
		}
		return console.Print(a.out, overview, overview.show)
	}))
}

func readOverview(ctx context.Context, view client.View, name string) (o queueOverview, err error) {
	setAside := client.ItemFilter{
		States: []client.ItemState{client.ItemStateBlocked, client.ItemStateFailed, client.ItemStateStale}, Closed: new(false), NewestFirst: true,
	}
	landed := client.ItemFilter{States: []client.ItemState{client.ItemStateCompleted}, NewestFirst: true}
	if o.Queue, err = view.Queue(ctx, name); err != nil {
		return o, err
	}
	if o.Line, err = client.Collect(view.Line(ctx, name), maxShown); err != nil {
		return o, err
	}
	if o.CurrentCandidates, err = view.CurrentCandidates(ctx, name); err != nil {
		return o, err
	}
	if o.setAside, err = client.Collect(view.Items(ctx, name, setAside), maxShown); err != nil {
		return o, err
	}
	if o.landed, err = client.Collect(view.Items(ctx, name, landed), maxShown); err != nil {
		return o, err
	}
	// Items are listed by admission, and need not land in that order.
	slices.SortStableFunc(o.landed, func(a, b client.Item) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	o.landed = o.landed[:min(len(o.landed), maxShownRecent)]
	o.Items = append(slices.Clip(o.setAside), o.landed...)
	if o.Incidents, err = client.Collect(view.Incidents(ctx, name, client.IncidentFilter{Open: new(true)}), 0); err != nil {
		return o, err
	}
	o.Bypasses, err = client.Collect(view.Bypasses(ctx, name), maxShownRecent)
	return o, err
}

func (o queueOverview) show(page *console.Page) {
	state := fmt.Sprintf("%s (version %d)", queueState(o.Queue), o.OperationalVersion)
	if o.OperationalState != client.OperationalStateActive {
		state += ", " + describeNote(o.OperationalNote)
	}
	page.Fields(
		console.Row{"Queue:", o.Name},
		console.Row{"Repository:", o.Repo},
		console.Row{"Credential:", valueOf(o.Credential)},
		console.Row{"Target:", o.Target + " at " + shortCommit(o.Head)},
		console.Row{"State:", state},
		console.Row{"Health:", string(o.Health)},
		console.Row{"Policy:", policyInBrief(o.Policy)},
		console.Row{"Checks:", checksInBrief(o.Policy.Checks)},
		postMergeField(o.Policy),
		console.Row{"Enablement:", enablementInBrief(o.Enablement)},
		console.Row{"Last green:", describeLastGreen(o.LastGreen)},
	)
	page.List("Notices:", o.Notices)
	if len(o.Incidents) > 0 {
		page.Heading("Open incidents:")
		incidentTable(page, o.Incidents)
	}
	if len(o.CurrentCandidates) > 0 {
		page.Heading("Candidates, on %d of %s:", o.SlotsInUse, text.Count(o.Slots, "slot"))
		trainTable(page, o.CurrentCandidates, o.Line)
	}
	if len(o.Line) == 0 {
		page.Heading("Nothing is in line.")
	}
	o.showItems(page, "In line:", o.Line, o.Depth)
	o.showItems(page, "Set aside:", o.setAside, o.SetAside)
	if len(o.landed) > 0 {
		page.Heading("Landed lately:")
		console.Table(page, console.Row{"when", "change", "commit", "title"}, o.landed, func(item client.Item) console.Row {
			return console.Row{localTime(item.UpdatedAt), item.Change, shortCommit(valueOf(item.LandedCommit)), item.Title}
		})
	}
	o.showMoves(page, "Moved by another hand:", false)
	o.showMoves(page, "Moved between a backup and its restore, perhaps by the queue:", true)
}

func (o queueOverview) showMoves(page *console.Page, heading string, unrecorded bool) {
	moves := slices.DeleteFunc(slices.Clone(o.Bypasses), func(move client.Bypass) bool { return move.Unrecorded != unrecorded })
	page.List(heading, mapped(moves, describeBypass))
}

func (o queueOverview) showItems(page *console.Page, heading string, items []client.Item, total int) {
	if len(items) == 0 {
		return
	}
	page.Heading("%s", heading)
	itemTable(page, items)
	if len(items) == maxShown && total > maxShown {
		page.Line("…and %d more: interlock queue items %s", total-maxShown, o.Name)
	}
}

func describeBypass(bypass client.Bypass) string {
	described := fmt.Sprintf("%s  from %s to %s", localTime(bypass.At), shortCommit(bypass.From), shortCommit(bypass.To))
	if bypass.Rewritten {
		described += ", rewriting history"
	}
	return described
}

func policyInBrief(rules client.Policy) string {
	slots := rules.Slots
	if rules.Mode == client.ModeSerial {
		slots = 1
	}
	brief := joined(", ", policy.Spell(rules.Mode), "by "+policy.Spell(rules.Strategy), text.Count(slots, "slot"), onlyIf(rules.AllowBreakGlass, "break-glass allowed"))
	return fmt.Sprintf("%s (version %d)", brief, rules.Version)
}

// postMergeField has no value, and so is left out, when there are no post-merge checks.
func postMergeField(rules client.Policy) console.Row {
	if len(rules.PostMerge.Checks) == 0 {
		return console.Row{"Post-merge:", ""}
	}
	return console.Row{"Post-merge:", checksInBrief(rules.PostMerge.Checks)}
}

func checksInBrief(checks []client.Check) string {
	return cmp.Or(strings.Join(mapped(checks, func(check client.Check) string {
		how := text.Clip(valueOf(check.Command), 40)
		if check.External {
			how = "reported by " + valueOf(check.Producer)
		}
		return fmt.Sprintf("%s (%s)", check.Name, joined("; ", onlyIf(check.Quarantined, "quarantined"), how))
	}), ", "), "none")
}
