package server

import (
	"bufio"
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/audit"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/projections"
)

func exportFilter(caller access.Caller, parameters url.Values) (filter projections.EventFilter, err error) {
	known := []string{"format", "queue", "actor", "on", "since", "until"}
	for name, values := range parameters {
		if !slices.Contains(known, name) || name != "on" && len(values) > 1 {
			return filter, fault.New(fault.InvalidArgument, "the parameter %q is unknown or repeated", text.Clip(name, 80)).
				Try("the parameters are %s", text.List(known, len(known)))
		}
	}
	instant := func(name string) (at time.Time) {
		if written := parameters.Get(name); written != "" && at.UnmarshalText([]byte(written)) != nil {
			err = fault.New(fault.InvalidArgument, "%s is %q, not a time in RFC 3339", name, text.Clip(written, 80)).Try("write it as 2030-01-31T09:00:00Z")
		}
		return at
	}
	filter = projections.EventFilter{
		Caller: caller, Queue: parameters.Get("queue"), Actor: parameters.Get("actor"), On: parameters["on"], Since: instant("since"), Until: instant("until"),
	}
	return filter, cmp.Or(caller.RequireSomewhere(access.Read), err)
}

// exportAudit streams events from the log itself, so no read model stands between an auditor and the record.
func (s *server) exportAudit(w http.ResponseWriter, r *http.Request, caller access.Caller) {
	filter, err := exportFilter(caller, r.URL.Query())
	if err == nil {
		err = s.feed.CheckFilter(r.Context(), filter)
	}
	if err != nil {
		s.refuse(w, err)
		return
	}
	out := bufio.NewWriterSize(w, 64<<10)
	var export audit.Writer
	format := cmp.Or(r.URL.Query().Get("format"), "jsonl")
	switch format {
	case "jsonl":
		scope := audit.Scope{
			Tenant: caller.Tenant, Queue: filter.Queue, Actor: filter.Actor, Events: filter.On, Since: filter.Since, Until: filter.Until,
			WithoutTokens: !caller.Can(access.Administer),
		}
		if !caller.Can(access.Read) {
			scope.Readable = caller.Queues(access.Read)
		}
		export = audit.NewJSONLines(out, s.auditKey, scope, caller.Actor, time.Now().UTC())
		w.Header().Set("Content-Type", "application/jsonl")
	case "csv":
		export = audit.NewCSV(out)
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	default:
		s.refuse(w, fault.New(fault.InvalidArgument, "there is no format %q", text.Clip(format, 40)).Try("use jsonl or csv"))
		return
	}
	w.Header().Set("Content-Disposition", "attachment; filename=interlock-audit."+format)
	beginStream(w)
	for e, err := range s.feed.Past(r.Context(), filter, eventstore.Start) {
		if err == nil && filter.Matches(e) {
			err = export.Write(recordOf(e))
		}
		s.abortOn(r, err)
	}
	s.abortOn(r, errors.Join(export.Close(), out.Flush()))
}

func recordOf(e *projections.Event) audit.Record {
	return audit.Record{
		ID: e.ID, Event: e.Type, Queue: e.Queue, Repo: e.Remote.URL, Target: e.Remote.Target, At: e.At, Actor: e.Actor,
		Payload: e.Data, Position: e.Position, Stream: e.Stream, Revision: e.Revision, Metadata: e.Metadata,
	}
}
