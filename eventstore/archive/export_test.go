package archive

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/logtest"
)

// resume returns what a file that held before holds afterwards.
func resume(t *testing.T, log eventstore.Log, before []byte) ([]byte, error) {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "log.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := file.Write(before); err != nil {
		t.Fatal(err)
	}
	_, resumeErr := Resume(t.Context(), log, file, nil)
	after, err := os.ReadFile(file.Name())
	if err := errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
	return after, resumeErr
}

// cutPoints are at, around and between the ends of lines.
func cutPoints(file []byte) []int {
	points, end := []int{0, 1}, 0
	for line := range bytes.Lines(file) {
		end += len(line)
		points = append(points, end-len(line)/2, end-2, end-1, end)
	}
	return points
}

func TestExportResumesFromAnyCut(t *testing.T) {
	for name, newLog := range bothLogs {
		log := fill(t, newLog(t), 6, 3)
		whole := export(t, log)
		for _, cut := range cutPoints(whole) {
			if got, err := resume(t, log, whole[:cut]); err != nil || !bytes.Equal(got, whole) {
				t.Fatalf("%s, cut at %d of %d: got %d bytes, %v", name, cut, len(whole), len(got), err)
			}
		}
	}
}

func TestCancelledExportResumesAndTakesInNewEvents(t *testing.T) {
	log := fill(t, newPostgres(t), 20, 200)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var partial bytes.Buffer
	_, err := Export(ctx, log, &partial, func(Progress) { cancel() })
	logtest.WantError(t, err, context.Canceled)
	_, err = Verify(t.Context(), bytes.NewReader(partial.Bytes()), nil)
	logtest.WantError(t, err, ErrCutOff)

	file := partial.Bytes()
	for range 2 {
		fill(t, log, 3, 2)
		if file, err = resume(t, log, file); err != nil || !bytes.Equal(file, export(t, log)) {
			t.Fatalf("got %d bytes, %v, want what a new export gives", len(file), err)
		}
	}
}

func TestResumeLeavesOtherFilesAlone(t *testing.T) {
	log := fill(t, newPostgres(t), 6, 3)
	for name, test := range map[string]struct {
		file []byte
		want error
	}{
		"notes":                {[]byte("my notes, with no line end"), ErrDamaged},
		"an altered export":    {bytes.Replace(export(t, log), []byte("tester"), []byte("jester"), 1), ErrDamaged},
		"another log's export": {export(t, fill(t, newPostgres(t), 2, 3)), ErrOtherHistory},
	} {
		if after, err := resume(t, log, test.file); !errors.Is(err, test.want) || !bytes.Equal(after, test.file) {
			t.Errorf("%s: got %v and %d of %d bytes, want %v and no change", name, err, len(after), len(test.file), test.want)
		}
	}
}

func TestExportRefusesALogWithABrokenChain(t *testing.T) {
	log := fill(t, newESDB(t), 3, 1)
	if _, err := log.Append(t.Context(), "interlock-by-hand", eventstore.NoStream, logtest.Unsealed(1)); err != nil {
		t.Fatal(err)
	}
	_, err := Export(t.Context(), log, io.Discard, nil)
	logtest.WantError(t, err, eventstore.ErrBrokenChain)
}

type smallDisk struct{ free int }

var errDiskFull = errors.New("the disk is full")

func (d *smallDisk) Write(data []byte) (int, error) {
	if d.free -= len(data); d.free < 0 {
		return 0, errDiskFull
	}
	return len(data), nil
}

func TestExportReportsAFullDisk(t *testing.T) {
	log := fill(t, newESDB(t), 10, 100)
	for _, free := range []int{0, 1000, len(export(t, log)) - 1} {
		_, err := Export(t.Context(), log, &smallDisk{free: free}, nil)
		logtest.WantError(t, err, errDiskFull)
	}
}
