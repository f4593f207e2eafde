package client_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/client"
)

func position(n int) string { return fmt.Sprintf("%032x", n) }

func eventFrame(n int) string {
	return fmt.Sprintf("event: next\ndata: {\"data\":{\"events\":{\"position\":%q}}}\n\n", position(n))
}

func endingFrame(code client.Code, after int) string {
	return fmt.Sprintf("event: next\ndata: {\"errors\":[{\"message\":\"ended\",\"extensions\":{\"code\":%q,\"after\":%q}}]}\n\nevent: complete\n\n", code, position(after))
}

func trainFrame(n int, events string) string {
	return fmt.Sprintf("data: {\"data\":{\"train\":{\"position\":%q,\"events\":[%s]}}}\n\n", position(n), events)
}

// stream greets, sends frames, and ends as the last handler does, if there is one.
func stream(frames string, then ...http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, ":\n\n"+frames)
		w.(http.Flusher).Flush()
		for _, handler := range then {
			handler(w, r)
		}
	}
}

func fallSilent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func data(body string) http.HandlerFunc { return answer(http.StatusOK, `{"data":`+body+`}`) }

func wantEvents(t *testing.T, s *standIn, after string, again client.Reconnection, want ...int) {
	t.Helper()
	events, err := client.Collect(s.Events(t.Context(), client.EventFilter{After: after}, again), len(want))
	if err != nil || !slices.EqualFunc(events, want, func(event client.Event, n int) bool { return event.Position == position(n) }) {
		t.Fatalf("got %+v, %v; want the events %v", events, err, want)
	}
}

func wantCursors(t *testing.T, requests []request, want ...int) {
	t.Helper()
	for i, sent := range requests {
		if got := *sent.Variables.After; len(requests) != len(want) || got != position(want[i]) {
			t.Errorf("request %d of %d continues after %s; want the cursors %v", i+1, len(requests), got, want)
		}
	}
}

func TestEventsResumeWithNoGapOrRepeat(t *testing.T) {
	s := newStandIn(t,
		stream(eventFrame(2)+": ping\n\n"+strings.TrimSuffix(eventFrame(3), "\n"), hangUp),
		answer(http.StatusBadGateway, ""),
		stream(strings.ReplaceAll(eventFrame(3), "\n", "\r\n")+endingFrame(client.CodeResourceExhausted, 7)),
		stream(endingFrame(client.CodeUnavailable, 9)),
		stream(strings.Replace(eventFrame(10), `{"events"`, "\ndata: {\"events\"", 1), fallSilent),
	)
	var told []string
	wantEvents(t, s, position(1), client.Reconnection{
		Lost: func(error) { told = append(told, "lost") }, Restored: func() { told = append(told, "restored") },
	}, 2, 3, 10)
	wantCursors(t, s.received(), 1, 2, 2, 7, 9)
	if !slices.Equal(told, []string{"lost", "restored", "lost", "restored"}) {
		t.Errorf("was told %v", told)
	}
}

func TestABreakBeforeTheFirstNewEventLeavesNoGap(t *testing.T) {
	s := newStandIn(t,
		data(`{"projections":[{"position":"`+position(4)+`"}]}`),
		data(`{"events":{"pageInfo":{"endCursor":"`+position(5)+`"}}}`),
		stream("", hangUp),
		stream(eventFrame(6), fallSilent),
	)
	wantEvents(t, s, "", client.Reconnection{}, 6)
	wantCursors(t, s.received()[1:], 4, 5, 5)
}

func TestAServerThatMovedIsFound(t *testing.T) {
	moved := newStandIn(t, stream(eventFrame(3), fallSilent))
	locate := func() (*client.Client, error) { return moved.Client, nil }
	wantEvents(t, newStandIn(t, stream(eventFrame(2))), position(1), client.Reconnection{Locate: locate}, 2, 3)
	wantCursors(t, moved.received(), 2)
}

func TestAServerThatHasAnsweredSomethingElseIsWaitedFor(t *testing.T) {
	wantEvents(t, newStandIn(t, hangUp, stream(eventFrame(2))), position(1), client.Reconnection{HasAnswered: true}, 2)
}

func TestSubscriptionsEndWhenWaitingIsOfNoUse(t *testing.T) {
	for name, c := range map[string]struct {
		handlers []http.HandlerFunc
		again    client.Reconnection
		code     client.Code
		message  string
	}{
		"never answered": {[]http.HandlerFunc{hangUp}, client.Reconnection{}, client.CodeUnavailable, "no answer"},
		"not a stream":   {[]http.HandlerFunc{data(`{}`)}, client.Reconnection{}, client.CodeUnavailable, "not an Interlock server"},
		"revoked":        {[]http.HandlerFunc{stream(endingFrame(client.CodeUnauthenticated, 1))}, client.Reconnection{}, client.CodeUnauthenticated, "ended"},
		"stays down":     {[]http.HandlerFunc{stream(""), hangUp}, client.Reconnection{Patience: 1}, client.CodeUnavailable, "no answer"},
		"stays silent": {
			[]http.HandlerFunc{stream("", fallSilent)}, client.Reconnection{Patience: 1, Silence: 20 * time.Millisecond}, client.CodeUnavailable, "silent",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := client.Collect(newStandIn(t, c.handlers...).Events(t.Context(), client.EventFilter{After: position(1)}, c.again), 0)
			_ = wantError(t, err, c.code, c.message)
		})
	}
}

func TestTheTrainAfterABreakSumsUpWhatWasMissed(t *testing.T) {
	items := func(nodes string) http.HandlerFunc { return data(`{"queue":{"items":{"nodes":[` + nodes + `]}}}`) }
	s := newStandIn(t,
		stream(trainFrame(1, "")),
		stream(trainFrame(1, "")+trainFrame(2, `"item.admitted"`)),
		stream(trainFrame(4, ""), fallSilent),
		data(fmt.Sprintf(`{"events":{"nodes":[{"event":"item.completed","position":%q},{"event":"later","position":%q}]}}`, position(4), position(5))),
		items(`{"id":"landed","position":1},{"id":"moved up","position":2}`),
		items(`{"id":"closed"}`),
		items(`{"id":"new","closed":true},{"id":"closed","closed":true},{"id":"moved up","position":1},{"id":"landed","closed":true},{"id":"old"}`),
	)
	trains, err := client.Collect(s.Trains(t.Context(), "app", client.Reconnection{}), 3)
	if err != nil {
		t.Fatal(err)
	}
	last := trains[2]
	if trains[1].Position != position(2) || !slices.Equal(last.Events, []string{"item.completed"}) ||
		!slices.EqualFunc(last.ChangedItems, []string{"landed", "new"}, func(item client.Item, id string) bool { return item.ID == id }) {
		t.Errorf("got %+v", trains)
	}
}

func TestAnExportThatIsCutOffFails(t *testing.T) {
	s := newStandIn(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/jsonl")
		fmt.Fprintln(w, "{}")
		w.(http.Flusher).Flush()
		hangUp(w, r)
	})
	export, err := s.ExportAudit(t.Context(), client.AuditExport{})
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.ReadAll(export)
	_ = wantError(t, err, client.CodeUnavailable, "was cut off")
}
