package projections

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/archive"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

// The recorded logs stand for what is in users' databases, so they are append-only: never edit one, or record it
// again. For a new event or field, add a story with a new file name here, and run
//
//	go test ./projections -run RecordedLogs -record
//
// which writes the files that do not exist yet, and brings the golden files up to date.
var stories = map[string]func(*queuetest.History){
	"01-tour.jsonl": func(h *queuetest.History) {
		h.CreateToken(tenant, queuetest.CI, access.Admin)
		h.Queue(tenant, "main").Tour()
		h.RevokeToken(tenant, queuetest.CI)
	},
	"02-overflow.jsonl.gz":  func(h *queuetest.History) { h.Queue(tenant, "main").Overflow() },
	"03-trains.jsonl":       func(h *queuetest.History) { h.Queue(tenant, "main").TourTrains() },
	"04-forge.jsonl":        func(h *queuetest.History) { h.TourForge(tenant, "main") },
	"05-webhooks.jsonl":     func(h *queuetest.History) { h.TourWebhooks(tenant) },
	"06-proposals.jsonl":    func(h *queuetest.History) { h.Queue(tenant, "main").TourProposals() },
	"07-replicas.jsonl":     func(h *queuetest.History) { h.Queue(tenant, "main").TourReplicas() },
	"07-access.jsonl":       func(h *queuetest.History) { h.TourAccess("acme") },
	"20-repository.jsonl":   func(h *queuetest.History) { h.TourRepository(tenant) },
	"21-pipelines.jsonl.gz": func(h *queuetest.History) { h.TourPipelines(tenant) },
	"30-restore.jsonl":      func(h *queuetest.History) { h.TourRestore(tenant) },
}

var record = flag.Bool("record", false, "record the stories that have no file, and update the golden files")

const recordedLogs = "testdata/logs"

func TestRecordedLogs(t *testing.T) {
	t.Parallel()
	for name, story := range stories {
		if _, err := os.Stat(filepath.Join(recordedLogs, name)); *record && os.IsNotExist(err) {
			recordStory(t, name, story)
		}
	}
	files, err := filepath.Glob(recordedLogs + "/*.jsonl*")
	must(t, err)
	missing := EventNames()
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			s := newPostgresSite(t)
			_, err := archive.Import(t.Context(), s.log, bytes.NewReader(readLog(t, file)), nil)
			must(t, err)
			for _, stored := range s.stored() {
				missing = slices.DeleteFunc(missing, func(name string) bool { return name == stored.Type })
				wantPayloadToSurvive(t, stored)
			}
			s.start(func(p *Projector) { p.eventsPerBatch = batchEvents }).settle()
			s.wantGolden(file)
		})
	}
	if len(missing) > 0 {
		t.Errorf("no recorded log has %v: add a story that does", missing)
	}
}

func recordStory(t *testing.T, name string, story func(*queuetest.History)) {
	s := newPostgresSite(t)
	story(s.history)
	var file bytes.Buffer
	_, err := archive.Export(t.Context(), s.log, &file, nil)
	must(t, err)
	if filepath.Ext(name) == ".gz" {
		plain := file
		file = bytes.Buffer{}
		packed := gzip.NewWriter(&file)
		_, err = plain.WriteTo(packed)
		must(t, err)
		must(t, packed.Close())
	}
	must(t, os.MkdirAll(recordedLogs, 0o755))
	must(t, os.WriteFile(filepath.Join(recordedLogs, name), file.Bytes(), 0o644))
}

func readLog(t *testing.T, file string) []byte {
	content, err := os.ReadFile(file)
	must(t, err)
	if filepath.Ext(file) == ".gz" {
		packed, err := gzip.NewReader(bytes.NewReader(content))
		must(t, err)
		content, err = io.ReadAll(packed)
		must(t, err)
	}
	return content
}

func wantPayloadToSurvive(t *testing.T, stored eventstore.Recorded) {
	header, err := eventstore.Open(stored)
	must(t, err)
	for _, catalog := range Catalogs() {
		if catalog.Type(stored.Type) == nil {
			continue
		}
		payload, err := catalog.Decode(stored.Type, header.SchemaVersion, stored.Data)
		must(t, err)
		var before, after any
		encoded := queuetest.JSON(t, payload)
		must(t, json.Unmarshal(stored.Data, &before))
		must(t, json.Unmarshal([]byte(encoded), &after))
		if !survives(before, after) {
			t.Fatalf("%s loses or changes a field\nstored: %s\n   now: %s", stored.Type, stored.Data, encoded)
		}
		return
	}
	t.Fatalf("%s is no longer an event", stored.Type)
}

// survives allows for fields that have been added since.
func survives(before, after any) bool {
	switch before := before.(type) {
	case map[string]any:
		fields, isObject := after.(map[string]any)
		for name, value := range before {
			if kept, found := fields[name]; !found || !survives(value, kept) {
				return false
			}
		}
		return isObject
	case []any:
		values, isArray := after.([]any)
		return isArray && slices.EqualFunc(before, values, survives)
	}
	return reflect.DeepEqual(before, after)
}
