package server

import (
	"bufio"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/projections"
)

// storedPosition authorizes a read of the raw log, which holds every tenant's events, and reads the request's position.
func storedPosition(caller access.Caller, written string) (eventstore.Position, error) {
	if err := caller.Require(access.AdministerSite); err != nil {
		return eventstore.Start, err
	}
	return projections.ParsePosition(written)
}

// streamLog sends the events after a position as they are stored, for "interlock log export" to check and write.
func (s *server) streamLog(w http.ResponseWriter, r *http.Request, caller access.Caller) {
	after, err := storedPosition(caller, r.URL.Query().Get("after"))
	if err == nil {
		err = s.feed.CheckCursor(r.Context(), after)
	}
	if err != nil {
		s.refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/jsonl")
	beginStream(w)
	out := bufio.NewWriterSize(w, 64<<10)
	lines := json.NewEncoder(out)
	for event, err := range s.log.ReadAll(r.Context(), after) {
		if err == nil {
			err = lines.Encode(event)
		}
		s.abortOn(r, err)
	}
	s.abortOn(r, out.Flush())
}

// sendStoredEvent sends the event at a position, or nothing. It tells an export whether a file came from this log.
func (s *server) sendStoredEvent(w http.ResponseWriter, r *http.Request, caller access.Caller) {
	position, err := storedPosition(caller, r.PathValue("position"))
	if err != nil {
		s.refuse(w, err)
		return
	}
	event, found, err := s.log.At(r.Context(), position)
	if errors.Is(err, eventstore.ErrUnavailable) {
		err = fault.New(fault.Unavailable, "the event log cannot be reached").Because(err)
	}
	if err != nil {
		s.refuse(w, err)
		return
	}
	if w.Header().Set("Content-Type", "application/jsonl"); found {
		s.abortOn(r, json.NewEncoder(w).Encode(event))
	}
}
