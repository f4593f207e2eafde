package main

import (
	"cmp"
	"strconv"
	"time"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/text"
)

type evidenceDetail struct {
	client.Evidence
	Output *client.CheckOutput `json:"output,omitempty"`
}

// withOutputs adds to each command check its output, if that was read.
func withOutputs(checks []client.Evidence, outputs map[string]client.CheckOutput) []evidenceDetail {
	return mapped(checks, func(evidence client.Evidence) evidenceDetail {
		if output, read := outputs[evidence.Check]; read && !evidence.Definition.External {
			return evidenceDetail{evidence, &output}
		}
		return evidenceDetail{Evidence: evidence}
	})
}

// took is empty for what has not both started and finished.
func took(started, finished *time.Time) string {
	if started == nil || finished == nil {
		return ""
	}
	return text.Duration(finished.Sub(*started).Round(10 * time.Millisecond))
}

func showEvidence(page *console.Page, checks []evidenceDetail) {
	if len(checks) > 0 {
		page.Heading("Checks:")
	}
	console.Table(page, console.Row{"check", "status", "note", "took", "producer", "detail", "url"}, checks, func(e evidenceDetail) console.Row {
		note := joined("; ", string(valueOf(e.Diagnosis)), onlyIf(e.Definition.Quarantined, "quarantined"), onlyIf(e.Sampled, "sampled"))
		return console.Row{e.Check, string(e.Status), note, took(e.StartedAt, e.FinishedAt), valueOf(e.Producer), valueOf(e.Detail), valueOf(e.URL)}
	})
	for _, evidence := range checks {
		if evidence.Output != nil {
			page.Heading("Output of %s:", evidence.Check)
			page.Block(cmp.Or(evidence.Output.Text, "(nothing)"))
		}
	}
}

func showEarlierEvidence(page *console.Page, runs []evidenceDetail) {
	if len(runs) > 0 {
		page.Heading("Replaced by reruns:")
	}
	console.Table(page, console.Row{"check", "attempt", "status", "took", "detail", "url"}, runs, func(e evidenceDetail) console.Row {
		return console.Row{e.Check, strconv.Itoa(e.Attempt), string(e.Status), took(e.StartedAt, e.FinishedAt), valueOf(e.Detail), valueOf(e.URL)}
	})
	for _, evidence := range runs {
		if evidence.Output != nil {
			page.Heading("Output of %s in attempt %d:", evidence.Check, evidence.Attempt)
			page.Block(cmp.Or(evidence.Output.Text, "(nothing)"))
		}
	}
}
