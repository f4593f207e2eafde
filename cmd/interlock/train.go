package main

import (
	"slices"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// trainTable draws the current candidates as a tree, each under the one that it stands on, with the changes that it
// adds. The line gives the estimates.
func trainTable(page *console.Page, candidates []client.TrainCandidate, line []client.Item) {
	header := console.Row{"candidate", "state", "purpose", "lands", "changes"}
	console.Table(page, header, trainRows(candidates, line), func(row console.Row) console.Row { return row })
}

func trainRows(candidates []client.TrainCandidate, line []client.Item) (rows []console.Row) {
	// A candidate whose parent has ended stands on the target, under the empty id.
	above := map[string][]client.TrainCandidate{}
	for _, c := range candidates {
		parent := valueOf(c.ParentID)
		parent = onlyIf(slices.ContainsFunc(candidates, func(other client.TrainCandidate) bool { return other.ID == parent }), parent)
		above[parent] = append(above[parent], c)
	}
	var draw func(parent, indent string)
	draw = func(parent, indent string) {
		for i, c := range above[parent] {
			branch, beneath := "├─ ", "│  "
			if i == len(above[parent])-1 {
				branch, beneath = "└─ ", "   "
			}
			added := addedChanges(c, parent != "")
			rows = append(rows, console.Row{
				indent + branch + shortCandidate(c.ID), string(c.State), policy.Spell(c.Purpose), lastEstimate(added, line), changesInBrief(added),
			})
			draw(c.ID, indent+beneath)
		}
	}
	draw("", "")
	return rows
}

func addedChanges(c client.TrainCandidate, onParent bool) (changes []string) {
	for _, step := range c.Steps {
		if !step.LandedSince && (!onParent || !step.Inherited) {
			changes = append(changes, step.Change)
		}
	}
	return changes
}

func lastEstimate(changes []string, line []client.Item) string {
	for _, item := range slices.Backward(line) {
		if slices.Contains(changes, item.Change) {
			return landingEstimate(item)
		}
	}
	return ""
}

func changesInBrief(changes []string) string {
	if len(changes) == 0 {
		return "(the target alone)"
	}
	return text.List(changes, 3)
}
