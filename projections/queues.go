package projections

import (
	"cmp"
	"context"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
)

func (r Reader) summaries(ctx context.Context, q *query, tail string) ([]*Queue, error) {
	found, err := read[queue.Summary](ctx, r, summaries, q, "body", tail)
	queues := make([]*Queue, len(found))
	for i, row := range found {
		queues[i] = &Queue{row.Value, View{Key: row.Queue}}
	}
	return queues, err
}

// Queues lists the queues that a caller may read by name, after a name. It returns up to size of them, and whether there are more.
func (r Reader) Queues(ctx context.Context, caller access.Caller, after string, size int, includeArchived bool) ([]*Queue, bool, error) {
	q := readableBy(caller, "").where("queue > ?", after).where("? OR NOT final", includeArchived)
	queues, err := r.summaries(ctx, q, "ORDER BY queue LIMIT "+q.parameter(size+1))
	return queues[:min(len(queues), size)], len(queues) > size, err
}

// Queue returns a queue that must exist.
func (r Reader) Queue(ctx context.Context, view View) (*Queue, error) {
	found, err := r.summaries(ctx, newQuery(View{Key: queue.Key{Tenant: view.Tenant}}).where("queue = ?", view.Name), "")
	if err != nil || len(found) == 0 {
		return nil, cmp.Or(err, queue.NoSuchQueue(view.Name))
	}
	return found[0], nil
}

// QueuesOf returns the queues of views of one tenant. One that does not exist is left out.
func (r Reader) QueuesOf(ctx context.Context, views []View) (map[View]*Queue, error) {
	queues := make(map[View]*Queue, len(views))
	var names []string
	for _, view := range views {
		if view.moment != nil {
			queues[view] = queueAt(view.moment)
		} else {
			names = append(names, view.Name)
		}
	}
	if len(names) == 0 {
		return queues, nil
	}
	found, err := r.summaries(ctx, newQuery(View{Key: queue.Key{Tenant: views[0].Tenant}}).where("queue = ANY(?)", names), "")
	for _, summary := range found {
		queues[summary.View] = summary
	}
	return queues, err
}

// Submissions lists a queue's submissions.
func (r Reader) Submissions(ctx context.Context, view View, page Page) (Listing[*queue.Submission], error) {
	return list[*queue.Submission](ctx, r, submissions, newQuery(view), page)
}

// SubmissionsByID returns the submissions that exist among ids.
func (r Reader) SubmissionsByID(ctx context.Context, view View, ids []string) (map[string]*queue.Submission, error) {
	found, err := read[*queue.Submission](ctx, r, submissions, newQuery(view).where("id = ANY(?)", ids), "body", "")
	return keyedBy(found, func(submission *queue.Submission) string { return submission.ID }), err
}

// Incidents lists a queue's incidents. With open set, it lists only those that are, or are not, open.
func (r Reader) Incidents(ctx context.Context, view View, open *bool, page Page) (Listing[*queue.Incident], error) {
	q := newQuery(view)
	if open != nil {
		q.where("final <> ?", *open)
	}
	return list[*queue.Incident](ctx, r, incidents, q, page)
}

// FindIncident finds an incident by a prefix of its id, or returns nil.
func (r Reader) FindIncident(ctx context.Context, view View, typed string) (*queue.Incident, error) {
	found, err := read[*queue.Incident](ctx, r, incidents, newQuery(view).startsWith(abbreviation(typed), "id"), "body", "LIMIT 2")
	return only(found, err, typed, "incident")
}

// Bypasses lists the moves of a queue's target by other hands.
func (r Reader) Bypasses(ctx context.Context, view View, page Page) (Listing[Bypass], error) {
	return list[Bypass](ctx, r, bypasses, newQuery(view), page)
}
