package esdbtest

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
)

// record is one stored event. Its commit and prepare positions are the same offset.
type record struct {
	id                     uuid.UUID
	eventType, contentType string
	data, metadata         []byte

	stream   string
	revision int64
	offset   uint64
	created  time.Time
	// middle marks the event that ends the first half of an append of several.
	middle bool
}

const firstOffset = 173

func (r *record) nextOffset() uint64 {
	return r.offset + uint64(97+len(r.stream)+len(r.data)+len(r.metadata))
}

// Expected revisions that are not revisions.
const (
	expectNoStream     = -1
	expectAny          = -2
	expectStreamExists = -4
)

var (
	errWrongRevision = errors.New("wrong expected version")
	errTombstoned    = errors.New("stream deleted")
)

type streamEvent struct {
	stream string
	id     uuid.UUID
}

// store is the leader's log. Records never change, so slices of them may be read without the mutex.
type store struct {
	mutex      sync.Mutex
	records    []*record
	streams    map[string][]*record
	tombstoned map[string]bool
	// recent is all that makes an append without an exact revision idempotent, and it does not survive a restart.
	recent  map[streamEvent]*record
	appends int
	grown   chan struct{}
}

func newStore() *store {
	s := &store{
		streams: map[string][]*record{}, tombstoned: map[string]bool{}, recent: map[streamEvent]*record{}, grown: make(chan struct{}),
	}
	s.writeOne("$user-admin", "$UserCreated")
	s.writeOne("$users", "$User")
	return s
}

// snapshot is the log at one moment, and a channel that is closed when it has changed.
type snapshot struct {
	records []*record
	grown   <-chan struct{}
}

func (s *store) snapshot() snapshot {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return snapshot{records: s.records, grown: s.grown}
}

// stream returns those of a stream's records that are in view.
func (s *store) stream(name string, view snapshot) ([]*record, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.tombstoned[name] {
		return nil, errTombstoned
	}
	if len(view.records) == 0 {
		return nil, nil
	}
	records := s.streams[name]
	return records[:countBefore(records, view.records[len(view.records)-1].nextOffset())], nil
}

// append returns the last record that it wrote or recognised as resent. With errWrongRevision it returns the
// stream's last record, if there is one.
func (s *store) append(stream string, expected int64, proposed []*record) (*record, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	stored := s.streams[stream]
	current := int64(len(stored)) - 1
	var earlier []*record
	switch {
	case s.tombstoned[stream]:
		return nil, errTombstoned
	case expected == expectStreamExists && len(stored) == 0, expected > current:
		return lastOf(stored), errWrongRevision
	case len(proposed) == 0 && (expected == current || expected < expectNoStream):
		return lastOf(stored), nil
	case expected == current, expected < expectNoStream && s.recent[streamEvent{stream, proposed[0].id}] == nil:
		s.write(stream, proposed)
		s.addNoise(stream)
		return lastOf(proposed), nil
	case expected < expectNoStream:
		for _, event := range proposed {
			earlier = append(earlier, s.recent[streamEvent{stream, event.id}])
		}
	default:
		earlier = stored[expected+1 : min(int(expected)+1+len(proposed), len(stored))]
	}
	if len(proposed) == 0 || !slices.EqualFunc(earlier, proposed, func(a, b *record) bool { return a != nil && a.id == b.id }) {
		return lastOf(stored), errWrongRevision
	}
	return lastOf(earlier), nil
}

func lastOf(records []*record) *record {
	if len(records) == 0 {
		return nil
	}
	return records[len(records)-1]
}

func (s *store) write(stream string, events []*record) {
	for i, event := range events {
		event.stream, event.revision, event.offset = stream, int64(len(s.streams[stream])), firstOffset
		event.created, event.middle = time.Now(), i == len(events)/2-1
		if last := lastOf(s.records); last != nil {
			event.offset = last.nextOffset()
		}
		s.records = append(s.records, event)
		s.streams[stream] = append(s.streams[stream], event)
		s.recent[streamEvent{stream, event.id}] = event
	}
	close(s.grown)
	s.grown = make(chan struct{})
}

func (s *store) writeOne(stream, eventType string) {
	s.write(stream, []*record{{id: uuid.New(), eventType: eventType, contentType: contentTypeJSON, data: []byte("{}")}})
}

// addNoise follows most appends with an event whose stream name has the real one inside it.
func (s *store) addNoise(stream string) {
	switch s.appends++; s.appends % 4 {
	case 1:
		s.writeOne("$$"+stream, "$metadata")
	case 2:
		s.writeOne("$ce-"+stream, "$>")
	case 3:
		s.writeOne("not-"+stream, "order.placed")
	}
}

func (s *store) addForeign(count int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for range count {
		s.writeOne("orders", "order.placed")
	}
}

func (s *store) tombstone(stream string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.tombstoned[stream] = true
}

func (s *store) forgetRecentIDs() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	clear(s.recent)
}

// truncate clips the slices, so that later writes leave earlier snapshots alone.
func (s *store) truncate(length int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.records = slices.Clip(s.records[:length])
	for name, records := range s.streams {
		s.streams[name] = slices.Clip(records[:countBefore(records, lastOf(s.records).nextOffset())])
	}
}
