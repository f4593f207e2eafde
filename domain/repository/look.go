package repository

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Bounds on what is watched.
const (
	// MaxRefs bounds a repository's branches and tags. While it has more, only its targets are watched.
	MaxRefs = 20_000
	// MaxRefBytes bounds a ref's full name. One with a longer name is not watched.
	MaxRefBytes = 255

	refsPerSurvey = 1000
	movesPerLook  = 100
)

// Sight is a listing of a repository, and the full ref names of its queues' targets.
type Sight struct {
	repo.Listing
	Targets []string
}

func (v Sight) isCrowded() bool { return len(v.Tips) > MaxRefs }

func (v Sight) watches(ref string) bool {
	return slices.Contains(v.Targets, ref) || !v.isCrowded() && len(ref) <= MaxRefBytes
}

// Moves lists the next of the differences between a sight and the record, those of targets first.
func (s State) Moves(sight Sight) (moves []repo.RefMove) {
	for ref, from := range s.Refs.All() {
		if to := sight.Tips[ref]; to != from && sight.watches(ref) {
			moves = append(moves, repo.RefMove{Ref: ref, From: from, To: to})
		}
	}
	if s.Surveyed {
		for _, ref := range s.unknown(sight) {
			moves = append(moves, repo.RefMove{Ref: ref, To: sight.Tips[ref]})
		}
	}
	var ofTargets, others []repo.RefMove
	for _, move := range moves {
		if move.Target = slices.Contains(sight.Targets, move.Ref); move.Target {
			ofTargets = append(ofTargets, move)
		} else {
			others = append(others, move)
		}
	}
	moves = slices.Concat(ofTargets, others)
	return moves[:min(len(moves), movesPerLook)]
}

func (s State) unknown(sight Sight) []string {
	refs := slices.DeleteFunc(slices.Collect(maps.Keys(sight.Tips)), func(ref string) bool {
		_, known := s.Refs.Get(ref)
		return known || !sight.watches(ref)
	})
	slices.Sort(refs)
	return refs
}

// Agrees reports whether a Look with this sight would have nothing to record.
func (s State) Agrees(sight Sight) bool {
	surveyed := s.Surveyed || sight.isCrowded() && len(s.unknown(sight)) == 0
	return surveyed && s.Refusal == "" && (s.Failure != "") == sight.isCrowded() && len(s.Moves(sight)) == 0
}

// Look records how a repository differs from its record, and starts the pipelines that listen. What does not fit in one
// append is found by the next look.
type Look struct {
	Of Watched
	Sight
	// Moves are those of State.Moves, with git's account of them.
	Moves []repo.RefMove
	// AgreedAt is the last time at which the record is known to have had all that the remote had, or zero.
	AgreedAt time.Time
	// Landed maps commits that queues have landed to the revisions that they carry.
	Landed map[repo.CommitID]repo.CommitID
}

// outdates reports whether a listing would move refs back. A record from the future is a clock that was set back.
func (d *decision) outdates(listedAt time.Time) bool {
	return listedAt.Before(d.RefsAt) && !d.RefsAt.After(d.At)
}

func (c Look) decide(d *decision) error {
	if d.outdates(c.At) {
		return nil
	}
	if !d.Exists() {
		d.emit(c.Of)
	}
	depth, announced := d.depthDuring(cmp.Or(c.AgreedAt, d.RefsAt), d.At), map[repo.CommitID]bool{}
	if d.Refusal != "" {
		d.raise(AccessRestored{}, occasion{depth: depth})
	}
	if c.isCrowded() && d.Failure == "" {
		detail := fmt.Sprintf("it has %d branches and tags, and the limit is %d, so only its queues' targets are watched", len(c.Tips), MaxRefs)
		d.raise(MirrorFailed{detail}, occasion{depth: depth})
	} else if !c.isCrowded() && d.Failure != "" {
		d.raise(MirrorRecovered{}, occasion{depth: depth})
	}
	for _, move := range c.Moves {
		if known, _ := d.Refs.Get(move.Ref); known != move.From || d.full() {
			continue
		}
		if strings.HasPrefix(move.Ref, repo.TagPrefix) {
			d.moveTag(move, depth)
		} else {
			d.moveBranch(move, d.depthsOf(move, c, depth), announced)
		}
	}
	if !d.Surveyed {
		d.survey(c.Sight)
	}
	return nil
}

func (d *decision) survey(sight Sight) {
	unknown, bytes := d.unknown(sight), 0
	var part Surveyed
	for _, ref := range unknown[:min(len(unknown), refsPerSurvey)] {
		if bytes += sizeOf(ref); bytes > fullBytes {
			break
		}
		part.Refs = append(part.Refs, RefTip{ref, sight.Tips[ref]})
	}
	if part.Complete = len(part.Refs) == len(unknown) && !sight.isCrowded(); part.Complete || len(part.Refs) > 0 {
		d.emit(part)
	}
}

func (d *decision) moveTag(move repo.RefMove, depth int) {
	tag := strings.TrimPrefix(move.Ref, repo.TagPrefix)
	if move.From != "" {
		d.raise(TagRemoved{tag, move.From}, occasion{ref: move.Ref, depth: depth})
	}
	if move.To != "" {
		d.raise(TagCreated{tag, move.To}, occasion{ref: move.Ref, commit: move.To, depth: depth})
	}
}

// moveBranch notes in announced the commits that it raises, since two branches may bring the same one.
func (d *decision) moveBranch(move repo.RefMove, depths []int, announced map[repo.CommitID]bool) {
	branch := strings.TrimPrefix(move.Ref, repo.BranchPrefix)
	o := occasion{ref: move.Ref, commit: move.To, depth: slices.Max(depths)}
	switch {
	case move.To == "":
		d.raise(BranchDeleted{branch, move.From}, o)
	case move.From == "":
		d.raise(BranchCreated{branch, move.To, move.Partial}, o)
	default:
		if !move.Forced {
			o.base = move.From
		}
		d.raise(BranchMoved{branch, move.From, move.To, move.Forced, move.Partial}, o)
	}
	for i, arrival := range move.Arrivals {
		if announced[arrival.Commit] && !move.Target {
			continue
		}
		announced[arrival.Commit] = true
		created := CommitCreated{branch, arrival.Commit, arrival.Parents, arrival.Title, arrival.Author, arrival.SkipsCI, depths[i]}
		if arrival.SkipsCI {
			d.emit(created)
		} else {
			d.raise(created, occasion{ref: move.Ref, commit: arrival.Commit, base: cmp.Or(arrival.Parents...), depth: depths[i]})
		}
	}
}

// NoteFailure records that a look has failed. Only the first cause of each sort is kept, since git words each failure differently.
type NoteFailure struct {
	Of     Watched
	Code   fault.Code
	Detail string
}

func (c NoteFailure) decide(d *decision) error {
	if !d.Exists() {
		d.emit(c.Of)
	}
	o := occasion{depth: d.depthDuring(d.At, d.At)}
	switch refused := c.Code == fault.PermissionDenied || c.Code == fault.Unauthenticated || c.Code == fault.NotFound; {
	case refused && d.Refusal == "":
		d.raise(AccessLost{clip(c.Detail)}, o)
	case !refused && d.Failure == "":
		d.raise(MirrorFailed{clip(c.Detail)}, o)
	}
	return nil
}

// IsWatched reports whether the record has refs, which Unwatch would forget.
func (s State) IsWatched() bool { return s.Surveyed || s.Refs.Len() > 0 }

// Unwatch forgets the refs of a repository that has no queue left, so that all that happens until it has one again
// is not taken for news then.
type Unwatch struct{}

func (Unwatch) decide(d *decision) error {
	if d.IsWatched() {
		d.emit(Unwatched{})
	}
	return nil
}
