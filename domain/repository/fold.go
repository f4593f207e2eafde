package repository

import (
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Fold applies one event.
func Fold(s State, e event.Event) State {
	s.Length, s.Touched = s.Length+1, nil
	s.foldRefs(e)
	s.foldPipelines(e)
	s.foldRuns(e)
	s.foldRestore(e)
	return s
}

func (s *State) foldRefs(e event.Event) {
	put := func(ref string, tip repo.CommitID) {
		if s.RefsAt = e.At; tip == "" {
			s.Refs = s.Refs.Without(ref)
		} else {
			s.Refs = s.Refs.With(ref, tip)
		}
	}
	switch p := e.Payload.(type) {
	case Watched:
		s.Key, s.URL = Key{p.Tenant, p.Repository}, p.URL
	case Surveyed:
		s.Surveyed, s.RefsAt = p.Complete, e.At
		for _, tip := range p.Refs {
			put(tip.Ref, tip.Commit)
		}
	case Unwatched:
		s.Refs, s.Surveyed = keyed.Map[string, repo.CommitID]{}, false
	case AccessLost:
		s.Refusal = p.Detail
	case MirrorFailed:
		s.Failure = p.Detail
	case AccessRestored:
		s.Refusal = ""
	case MirrorRecovered:
		s.Failure = ""
	case CommitCreated:
		s.Depths = s.Depths.With(p.Commit, p.Depth, depthsRemembered)
	case BranchCreated:
		put(repo.BranchRef(p.Branch), p.Commit)
	case BranchMoved:
		put(repo.BranchRef(p.Branch), p.To)
	case BranchDeleted:
		put(repo.BranchRef(p.Branch), "")
	case TagCreated:
		put(repo.TagPrefix+p.Tag, p.Commit)
	case TagRemoved:
		put(repo.TagPrefix+p.Tag, "")
	}
}
