package graph

import (
	"context"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func submissionModel(view projections.View, s *queue.Submission) *model.Submission {
	if s == nil {
		return nil
	}
	return &model.Submission{
		View: view, Source: s, ID: s.ID, State: s.State, Detail: optional(s.Detail), Attempt: s.Attempt,
		ExpectedHead: string(s.Expected), Commit: string(s.Commit), Tree: string(s.Tree),
		ActualHead: optionalText(s.ActualHead), ActualTree: optionalText(s.ActualTree), PolicyDigest: s.PolicyDigest,
		Pushes: s.Pushes, PreparedAt: s.PreparedAt, ResolvedAt: optionalTime(s.ResolvedAt), BreakGlass: breakGlassModel(s.BreakGlass),
		Evidence: mapped(s.Evidence, func(proof queue.Proof) *model.Proof {
			return &model.Proof{
				Check: proof.Check, Attempt: proof.Attempt, Status: proof.Status, Producer: proof.Producer, URL: optional(proof.URL),
				Quarantined: proof.Quarantined, OverrideReason: optional(proof.OverrideReason),
			}
		}),
	}
}

func (r queueResolver) Submissions(ctx context.Context, q *model.Queue, first *int, after *string) (*model.SubmissionConnection, error) {
	return connect[model.SubmissionConnection](pager[*queue.Submission, model.Submission]{
		kind: "submission", newestFirst: true,
		read: func(page projections.Page) (projections.Listing[*queue.Submission], error) {
			return r.Reader.Submissions(ctx, q.View, page)
		},
		convert: func(s *queue.Submission) *model.Submission { return submissionModel(q.View, s) },
	}.page(first, after))
}

func (submissionResolver) Candidate(ctx context.Context, s *model.Submission) (*model.Candidate, error) {
	return loadCandidate(ctx, s.View, s.Source.Candidate)
}

func (submissionResolver) Items(ctx context.Context, s *model.Submission) ([]*model.Item, error) {
	var items []*model.Item
	for _, id := range s.Source.Items {
		item, err := loadItem(ctx, s.View, id)
		if err != nil {
			return nil, err
		}
		if item != nil {
			items = append(items, item)
		}
	}
	return items, nil
}

func incidentModel(view projections.View, i *queue.Incident) *model.Incident {
	if i == nil {
		return nil
	}
	return &model.Incident{View: view, SubmissionID: i.Submission, ID: i.ID, Kind: i.Kind, Detail: i.Detail, OpenedAt: i.OpenedAt, Closure: noteModel(i.Closure)}
}

func (r queueResolver) Incidents(ctx context.Context, q *model.Queue, first *int, after *string, open *bool) (*model.IncidentConnection, error) {
	return connect[model.IncidentConnection](pager[*queue.Incident, model.Incident]{
		kind: "incident", newestFirst: true,
		read: func(page projections.Page) (projections.Listing[*queue.Incident], error) {
			return r.Reader.Incidents(ctx, q.View, open, page)
		},
		convert: func(i *queue.Incident) *model.Incident { return incidentModel(q.View, i) },
	}.page(first, after))
}

func (incidentResolver) Submission(ctx context.Context, incident *model.Incident) (*model.Submission, error) {
	submission, err := loadersOf(ctx).submissions.load(ctx, incident.View, incident.SubmissionID)
	return submissionModel(incident.View, submission), err
}

func (r mutations) CloseIncident(ctx context.Context, input model.CloseIncidentInput) (*model.IncidentPayload, error) {
	if err := callerOf(ctx).RequireOn(access.Freeze, input.Queue); err != nil {
		return nil, err
	}
	view := present(ctx, input.Queue)
	incident, err := r.Reader.FindIncident(ctx, view, input.Incident)
	if err != nil {
		return nil, err
	}
	if incident == nil {
		return nil, fault.New(fault.NotFound, "the queue %q has no incident %q", text.Clip(input.Queue, 80), text.Clip(input.Incident, 80)).
			Try("interlock queue incident list %s", text.ShellWord(text.Clip(input.Queue, 80)))
	}
	outcome, err := r.Commands.CloseIncident(ctx, request(ctx, input.IdempotencyKey), input.Queue, queue.CloseIncident{Incident: incident.ID, Resolution: input.Reason})
	if err != nil {
		return nil, err
	}
	return &model.IncidentPayload{Position: outcome.Position, Incident: readBack(ctx, r.Resolver, outcome.Position, func() (*model.Incident, error) {
		closed, err := r.Reader.FindIncident(ctx, view, incident.ID)
		return incidentModel(view, closed), err
	})}, nil
}
