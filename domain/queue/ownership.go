package queue

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/replica"
	"github.com/interlock-mq/interlock/domain/text"
)

// Owner is the replica that builds, lands and watches for a queue.
type Owner struct {
	// Replica is its id, which is new at every start of a server.
	Replica string `json:"replica"`
	// Site is the replica's.
	Site string `json:"site"`
	// Epoch rises with every change of owner. Whatever is reported under an earlier one is refused.
	Epoch int `json:"epoch"`
}

// OwnerChanged records that a replica has taken the queue over.
type OwnerChanged struct {
	Owner
	// Lapsed is true when the last owner had stopped, or its lease had run out.
	Lapsed bool `json:"lapsed"`
}

// AuthorityChanged names the one site whose replicas may move the target.
type AuthorityChanged struct {
	// From is the site that had the authority.
	From string `json:"from"`
	// Site is the one that has it now.
	Site   string `json:"site"`
	Reason string `json:"reason"`
}

func (OwnerChanged) EventName() string     { return "owner.changed" }
func (AuthorityChanged) EventName() string { return "authority.changed" }

func (e OwnerChanged) fold(f *folding) {
	f.Owner = e.Owner
	// The last owner may be about to publish these, and could do so after the new one has used and revoked their permits.
	for _, candidate := range f.Candidates {
		if !candidate.Published && candidate.Permit != "" && candidate.State != CandidateSubmitting {
			f.changeCandidate(candidate.ID, func(c *Candidate) {
				c.FormerPermits = append(slices.Clip(c.FormerPermits), c.Permit)
				c.Permit = fmt.Sprintf("%s-%d", f.permitName(c.Blueprint), e.Epoch)
			})
		}
	}
}

func (e AuthorityChanged) fold(f *folding) { f.Authority = e.Site }

// hasAuthority reports whether the owner may move the target.
func (s Settings) hasAuthority() bool { return s.Owner.Site == s.Authority }

// IsDueTo reports whether a replica should take the queue over. One of the authority's site is chosen while there is any.
func (s State) IsDueTo(id string, live replica.Members) bool {
	if !s.Exists() || s.Owner.Replica == id || s.Archived && s.Leftovers.Len() == 0 && s.Unconcluded.Len() == 0 {
		return false
	}
	eligible := live.At(s.Authority)
	if len(eligible) == 0 {
		eligible = live
	}
	// An owner that could finish its landing is left to.
	busy := s.Submission != nil && s.hasAuthority() && live.Has(s.Owner.Replica)
	return eligible.Choose(s.Stream()) == id && !busy
}

// TakeOver makes a replica the owner, if that is due.
type TakeOver struct {
	Replica replica.Identity
	// Live must have been read after the present owner was known.
	Live replica.Members
	// Epoch is that owner's.
	Epoch int
}

func (c TakeOver) decide(d *decision) error {
	if d.Owner.Epoch == c.Epoch && d.IsDueTo(c.Replica.ID, c.Live) {
		d.emit(OwnerChanged{Owner{c.Replica.ID, c.Replica.Site, d.Owner.Epoch + 1}, !c.Live.Has(d.Owner.Replica)})
	}
	return nil
}

// ErrDeposed is wrapped by the refusal of what a former owner reports.
var ErrDeposed = errors.New("another replica has taken the queue over")

// AsOwner is a command that counts only while an epoch lasts.
type AsOwner struct {
	Epoch   int
	Command Command
}

func (c AsOwner) decide(d *decision) error {
	if d.Owner.Epoch != c.Epoch {
		return fault.New(fault.Aborted, "%v", ErrDeposed).Because(ErrDeposed)
	}
	return c.Command.decide(d)
}

// ChangeAuthority gives the right to move the target to another site. A push that was already decided on is not recalled.
type ChangeAuthority struct {
	Site, Reason string
	// Live keeps a mistyped name from stopping the queue.
	Live replica.Members
}

func (c ChangeAuthority) decide(d *decision) error {
	if err := cmp.Or(d.requireUnarchived(), text.CheckName("site", c.Site), checkReason(c.Reason)); err != nil || c.Site == d.Authority {
		return err
	}
	switch {
	case strings.TrimSpace(c.Reason) == "":
		return fault.New(fault.InvalidArgument, "moving the authority needs a reason").Try("say why with --reason")
	case len(c.Live.At(c.Site)) == 0:
		return fault.New(fault.FailedPrecondition, "no replica of the site %s is running", c.Site).Try("start one with: interlock serve --site %s", c.Site)
	}
	d.emit(AuthorityChanged{d.Authority, c.Site, c.Reason})
	return nil
}

func (s Settings) authorityNotices() []string {
	if s.hasAuthority() || s.Archived {
		return nil
	}
	return []string{sentence("nothing lands until a replica of the site %s takes the queue over; to let the site %s land instead, run: interlock queue authority %s %[2]s --reason TEXT",
		s.Authority, s.Owner.Site, s.Name)}
}
