package graph

import (
	"context"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/history"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func (r queries) Lineage(ctx context.Context, name, commit string) (*model.Lineage, error) {
	q, err := r.Reader.Queue(ctx, present(ctx, name))
	if err != nil {
		return nil, err
	}
	lineage, err := r.Reader.Lineage(ctx, q, commit)
	if err != nil || lineage == nil {
		return nil, err
	}
	submission := submissionModel(q.View, lineage.Submission)
	return &model.Lineage{
		Target: q.Remote.Target, Revision: string(lineage.Item.Change.Revision), Item: itemModel(q.View, lineage.Item),
		Candidate: candidateModel(q.View, lineage.Candidate), Evidence: submission.Evidence, Policy: policyModel(lineage.Policy), Submission: submission,
	}, nil
}

func (r queries) AuditReport(ctx context.Context, name string, since, until *time.Time) (*model.AuditReport, error) {
	q, err := r.Reader.Queue(ctx, present(ctx, name))
	if err != nil {
		return nil, err
	}
	report, err := r.Reader.Report(ctx, q, valueOf(since), valueOf(until))
	if err != nil {
		return nil, err
	}
	counts := mapped(history.Standings(), func(standing history.Standing) *model.StandingCount { return &model.StandingCount{Standing: standing} })
	commits := mapped(report.Commits, func(c projections.ReportedCommit) *model.AuditedCommit {
		counts[slices.Index(history.Standings(), c.Standing)].Count++
		return &model.AuditedCommit{
			Commit: string(c.ID), Title: c.Title, Author: &c.Author, ArrivedAt: c.ArrivedAt, Standing: c.Standing, Detail: c.Detail,
			TestedCommit: optionalText(c.Tested), SubmissionID: optional(c.Submission),
		}
	})
	return &model.AuditReport{
		Target: q.Remote.Target, Head: string(report.Head), Commits: commits, Counts: counts, Rewrites: mapped(report.Rewrites, bypassModel),
	}, nil
}
