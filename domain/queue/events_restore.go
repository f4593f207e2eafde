package queue

import (
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Restored records that the log was restored from a backup, and has lost whatever came after that. The queue is frozen,
// and cannot be resumed before Reconciled.
type Restored struct {
	// Restore is the restore's id, the same in every stream.
	Restore string `json:"restore"`
	// TakenAt is when the backup was taken.
	TakenAt time.Time `json:"takenAt"`
	// LastAttempt is above every number that the lost events can have used. New attempts count on from it.
	LastAttempt int `json:"lastAttempt"`
}

// LandingRecognized records, after a restore, that git shows a revision to have reached the target since the backup.
// Whatever evidence it had is lost. Its items are cancelled as AlreadyLanded, and it does not land again.
type LandingRecognized struct {
	Revision repo.CommitID `json:"revision"`
	// LandedCommit is the target's commit that brought it.
	LandedCommit repo.CommitID `json:"landedCommit"`
	// Rewritten are the nearest 50 of its commits, if they landed under other ids.
	Rewritten []repo.CommitID `json:"rewritten,omitempty"`
}

// Reconciled records that a restored queue has been compared with its target and its changes, and may be resumed.
type Reconciled struct {
	// Head is the target's tip that it was compared with.
	Head repo.CommitID `json:"head"`
	// LastAttempt is the highest number that the queue, or any of its refs on the remote, has used.
	LastAttempt int `json:"lastAttempt"`
	// KeptPermits counts the permits from before the restore that the remote refused to delete.
	KeptPermits int `json:"keptPermits,omitempty"`
}

func (Restored) EventName() string          { return "queue.restored" }
func (LandingRecognized) EventName() string { return "landing.recognized" }
func (Reconciled) EventName() string        { return "queue.reconciled" }

func (e Restored) fold(f *folding) {
	restoration := Restoration{ID: e.Restore, TakenAt: e.TakenAt, At: f.At, Unsearched: f.Head}
	if f.isUnreconciled() {
		restoration.Unsearched = f.Restoration.Unsearched
	}
	f.Restoration, f.AttemptCount = restoration, e.LastAttempt
}

func (e LandingRecognized) fold(f *folding) {
	landing := Landing{As: e.LandedCommit, Recognized: true}
	for _, commit := range e.Rewritten {
		if _, known := f.Landed.Get(commit); !known {
			f.Landed = f.Landed.With(commit, Landing{As: e.LandedCommit, Carried: true, Recognized: true}, landingsRemembered)
		}
	}
	f.Landed, f.Restoration.Unsearched = f.Landed.With(e.Revision, landing, landingsRemembered), e.LandedCommit
}

func (e Reconciled) fold(f *folding) { f.Restoration.Unsearched, f.AttemptCount = "", e.LastAttempt }
