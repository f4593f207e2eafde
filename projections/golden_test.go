package projections

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

// A golden file has a section for the states and one for each table. A heading holds the version that must change
// whenever the section's lines do, since snapshots and tables of the same version are trusted.
const headingMark = "## "

func (s *site) wantGolden(log string) {
	sections := map[string]string{
		"states, with queue.SnapshotFormat " + queue.SnapshotFormat: abridge(foldedStates(s, newQueueLoader(s.log, nil), isQueueStream)),
		"repositories, with repository.SnapshotFormat " + repository.SnapshotFormat: abridge(
			foldedStates(s, newRepositoryVersions(newQueueLoader(s.log, nil)).loader, isRepositoryStream)),
	}
	rows := s.rows()
	for _, p := range all {
		l := p.frame()
		sections[fmt.Sprintf("%s, with version %d and shape %s", l.name, l.version, l.shape())] = abridge(rows[l.name])
	}
	story, _, _ := strings.Cut(log, ".jsonl")
	file := story + ".golden"
	golden, err := os.ReadFile(file)
	if !os.IsNotExist(err) {
		must(s.t, err)
	}
	for _, section := range strings.Split("\n"+string(golden), "\n"+headingMark)[1:] {
		heading, lines, _ := strings.Cut(section, "\n")
		if now, found := sections[heading]; found {
			wantSame(s.t, "the same events give other "+heading+"; raise that, then run with -record", strings.TrimSpace(now), strings.TrimSpace(lines))
		}
	}

	var now strings.Builder
	for _, heading := range slices.Sorted(maps.Keys(sections)) {
		fmt.Fprintf(&now, "%s%s\n%s\n", headingMark, heading, sections[heading])
	}
	if *record {
		must(s.t, os.WriteFile(file, []byte(now.String()), 0o644))
	} else if now.String() != string(golden) {
		s.t.Errorf("%s lacks a new version or projection: run with -record, and review the difference", file)
	}
}

func isQueueStream(stream string) bool {
	_, is := queue.KeyOf(stream)
	return is
}

func isRepositoryStream(stream string) bool {
	return strings.HasPrefix(stream, repository.StreamPrefix)
}

// foldedStates has each stream's last state, and a digest of its state after every append, since any may be a snapshot.
func foldedStates[S any](s *site, loader aggregate.Loader[S, event.Event], isOfKind func(string) bool) (lines []string) {
	versions, digest := map[string]aggregate.Version[S]{}, sha256.New()
	for _, stored := range s.stored() {
		if !isOfKind(stored.Stream) {
			continue
		}
		version, found := versions[stored.Stream]
		if !found {
			version = aggregate.Empty[S]()
		}
		entry, err := loader.Open(stored)
		must(s.t, err)
		versions[stored.Stream], err = loader.Advance(version, entry)
		must(s.t, err)
		if entry.Header.EndsAppend {
			fmt.Fprintln(digest, queuetest.JSON(s.t, versions[stored.Stream].State))
			wantSnapshotToKeep(s, loader, stored.Stream, versions[stored.Stream])
		}
	}
	for _, stream := range slices.Sorted(maps.Keys(versions)) {
		lines = append(lines, queuetest.JSON(s.t, versions[stream].State))
	}
	return append(lines, fmt.Sprintf("after every append: sha256 %x", digest.Sum(nil)))
}

func wantSnapshotToKeep[S any](s *site, loader aggregate.Loader[S, event.Event], stream string, version aggregate.Version[S]) {
	loader.Snapshots = s.options().Snapshots
	must(s.t, loader.Save(s.t.Context(), stream, version, s.history.Now))
	bound := aggregate.Latest
	bound.Revision = version.Tip.Revision
	restored, from, err := loader.Load(s.t.Context(), stream, bound)
	must(s.t, err)
	wantSame(s.t, "a snapshot", []any{from, restored}, []any{bound.Revision, version})
}

// abridge keeps a section short enough to review. Its digest stands for what is left out.
func abridge(lines []string) string {
	const maxBytes = 64 << 10
	whole := strings.Join(lines, "\n")
	if len(whole) <= maxBytes {
		return whole
	}
	return fmt.Sprintf("%.3000s\n... %d lines in all: sha256 %x", whole, len(lines), sha256.Sum256([]byte(whole)))
}
