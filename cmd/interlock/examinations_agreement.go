package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/client"
)

func examineOwner(_ context.Context, _ *client.Client, queue client.Queue) ([]finding, error) {
	switch owner := queue.Owner; {
	case queue.Archived:
		return nil, nil
	case !owner.Live:
		return wrong("owner", fmt.Sprintf("the replica %s has fallen silent, and no other has taken the queue over yet", owner.Replica),
			"wait a few seconds; if it lasts, see the replicas' logs"), nil
	case owner.Site != queue.Authority:
		return wrong("owner", fmt.Sprintf("it is a replica of the site %s, and only the site %s may land", owner.Site, queue.Authority),
			fmt.Sprintf("start a replica of %s, or: interlock queue authority %s %s --reason TEXT", queue.Authority, queue.Name, owner.Site)), nil
	}
	return fine("owner", "a live replica of the site %s", queue.Authority), nil
}

// examineAgreement looks for what the owner should already have noticed.
func examineAgreement(ctx context.Context, api *client.Client, queue client.Queue) ([]finding, error) {
	found, err := api.Examine(ctx, queue.Name)
	if code := client.CodeOf(err); code == client.CodeCancelled || code == client.CodeUnauthenticated {
		return nil, err
	} else if err != nil {
		return []finding{{Name: "candidates", Status: verdictSkipped, Detail: "they, the items and the evidence could not be compared with the remote"}}, nil
	}
	const unlessStuck = "the owner notices that at its next look; if it lasts, see the owner's log"
	judge := func(name string, discrepancies []string, allWell, hint string) []finding {
		if len(discrepancies) == 0 {
			return fine(name, "%s", allWell)
		}
		return wrong(name, strings.Join(discrepancies, "; "), hint)
	}
	models := fine("read models", "they have all of the queue's events")
	if found.ReadModelsLag {
		models = wrong("read models", "they are behind the log, so what is shown is out of date", "interlock projections status")
	}
	return slices.Concat(
		judge("candidates", found.StaleCandidates, "none is stale", unlessStuck),
		judge("items", found.MismatchedItems, "each is queued at the revision that its ref has", unlessStuck),
		judge("evidence", found.MissingEvidence, "none is overdue", "have CI test the branches under interlock/, and report on their commits"),
		models,
	), nil
}
