package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// errNotOffered is a remote's refusal to send an object by id: it lacks it, or sends only the tips of its refs.
var errNotOffered = errors.New("the remote does not offer the object")

// errBrokenRefs is a fetch that stumbled over the mirror's own refs, as after a power cut. They have been dropped.
var errBrokenRefs = errors.New("the mirror had broken refs")

var notOffered = regexp.MustCompile(`not our ref|unadvertised object|no such remote ref|couldn't find remote ref|want \w+ not valid`)

// require makes sure that the mirror has the commits, and fetches only if it does not.
func (m *mirror) require(ctx context.Context, commits ...repo.CommitID) error {
	kinds, err := m.obtain(ctx, commits)
	if err != nil {
		return err
	}
	for _, id := range commits {
		if kinds[id] != "commit" {
			return fault.New(fault.NotFound, "%s does not have commit %s", m.where, id).
				Try("push the commit again").Because(repo.ErrMissingCommit)
		}
	}
	return nil
}

// objectKinds maps an object to its type, such as "commit". Objects that the mirror lacks are left out.
type objectKinds map[repo.CommitID]string

func (k objectKinds) missing(ids []repo.CommitID) []repo.CommitID {
	absent := slices.DeleteFunc(slices.Clone(ids), func(id repo.CommitID) bool { return k[id] != "" })
	slices.Sort(absent)
	return slices.Compact(absent)
}

func (m *mirror) kindsOf(ctx context.Context, ids []repo.CommitID) (objectKinds, error) {
	kinds, packs := objectKinds{}, m.packs()
	for _, id := range ids {
		if m.stillHas(id, packs) {
			kinds[id] = "commit"
		}
	}
	unknown := kinds.missing(ids)
	if len(unknown) == 0 {
		return kinds, nil
	}
	out, err := m.git(ctx, perLine("", unknown), "cat-file", "--batch-check=%(objectname) %(objecttype)", "--buffer")
	if err != nil {
		return nil, err
	}
	for _, line := range records(out, "\n") {
		if id, kind, _ := strings.Cut(line, " "); kind != "missing" {
			kinds[repo.CommitID(id)] = kind
		}
	}
	m.rememberPlaces(slices.DeleteFunc(unknown, func(id repo.CommitID) bool { return kinds[id] != "commit" }), packs)
	return kinds, nil
}

// obtain fetches whichever of the objects the mirror lacks and the remote has, and reports what the mirror has then.
func (m *mirror) obtain(ctx context.Context, ids []repo.CommitID) (objectKinds, error) {
	if err := m.locks.use.note(ctx, ids, m.forLanding); err != nil {
		return nil, err
	}
	kinds, err := m.kindsOf(ctx, ids)
	if err != nil || len(kinds.missing(ids)) == 0 {
		return kinds, err
	}
	ctx, cancel := context.WithTimeout(ctx, m.client.limits.transfer)
	defer cancel()
	if err := m.locks.fetching.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("wait to fetch from %s: %w", m.where, err)
	}
	defer m.locks.fetching.Release(1)
	// If the fetch ahead of us brought the objects, git downloads nothing.
	err = m.fetch(ctx, kinds.missing(ids))
	if errors.Is(err, errBrokenRefs) {
		err = m.fetch(ctx, kinds.missing(ids))
	}
	if errors.Is(err, errNotOffered) {
		err = m.fetchIndirectly(ctx, ids)
	}
	if err != nil {
		return nil, err
	}
	m.tidy(ctx)
	return m.kindsOf(ctx, ids)
}

// fetchIndirectly looks for objects in the history of every branch and tag, and then asks for the rest one by one,
// since a single absent object fails a whole request.
func (m *mirror) fetchIndirectly(ctx context.Context, ids []repo.CommitID) error {
	if err := m.fetchBranchesAndTags(ctx); err != nil {
		return err
	}
	kinds, err := m.kindsOf(ctx, ids)
	if err != nil {
		return err
	}
	for _, id := range kinds.missing(ids) {
		if err := m.fetch(ctx, []repo.CommitID{id}); err != nil && !errors.Is(err, errNotOffered) {
			return err
		}
	}
	return nil
}

func (m *mirror) fetchBranchesAndTags(ctx context.Context) error {
	const attempts = 3
	for range attempts {
		listed, err := m.list(ctx, branchPrefix, tagPrefix)
		if err != nil {
			return err
		}
		tips := listed.tipsWhere(isBranchOrTag)
		kinds, err := m.kindsOf(ctx, tips)
		if err != nil {
			return err
		}
		if err := m.fetch(ctx, kinds.missing(tips)); !errors.Is(err, errNotOffered) {
			return err
		}
	}
	return m.movedMeanwhile()
}

func (e endpoint) movedMeanwhile() error {
	return fault.New(fault.Unavailable, "the refs of %s changed while they were being read", e.where).Try("try again")
}

// fetch stores objects as one pack, which appears whole or not at all. Unpacked, a fetch that was killed could leave
// a commit without its trees, and having a commit would no longer mean having its history.
func (m *mirror) fetch(ctx context.Context, ids []repo.CommitID) error {
	if len(ids) == 0 {
		return nil
	}
	if err := m.download(ctx, perLine("", ids), "--no-write-fetch-head"); err != nil {
		return err
	}
	return m.remember(ids)
}

// download runs git fetch for the ids or refs in wanted, one on each line.
func (m *mirror) download(ctx context.Context, wanted, fetchHeadOption string) error {
	r, err := m.talk(ctx, command{
		gitDir: m.dir,
		args: []string{
			"fetch", "--progress", "--no-tags", fetchHeadOption, "--no-auto-gc", "--no-recurse-submodules",
			"--stdin", "--", m.where.String(),
		},
		stdin:   wanted,
		config:  []setting{{"fetch.unpackLimit", "1"}},
		limit:   m.client.limits.transfer,
		silence: m.client.limits.silence,
	})
	switch {
	case err != nil:
		return err
	case strings.Contains(r.stderr, "shallow roots are not allowed"):
		// The pack holds commits without their history. Better an empty mirror than one that lies.
		return errors.Join(m.shallow(), os.RemoveAll(m.dir))
	case r.succeeded():
		return nil
	case strings.Contains(r.stderr, "bad object refs/seen/"):
		return errors.Join(errBrokenRefs, os.RemoveAll(filepath.Join(m.dir, "refs", "seen")))
	case r.interrupted == nil && notOffered.MatchString(r.stderr):
		return errNotOffered
	}
	return m.diagnose(r)
}

// remember keeps refs to recent fetches, from which git tells the remote what it need not send again. Prune is told
// what to keep, so 256 names are reused in turn.
func (m *mirror) remember(ids []repo.CommitID) error {
	slots := map[string]repo.CommitID{}
	for _, id := range ids {
		slots[filepath.Join("refs", "seen", string(id[:2]))] = id
	}
	// An operator's git gc packs the refs and removes their folder.
	if err := os.MkdirAll(filepath.Join(m.dir, "refs", "seen"), privateDir); err != nil {
		return fmt.Errorf("record a fetch: %w", err)
	}
	for ref, id := range slots {
		if err := replaceFile(m.dir, ref, string(id)+"\n"); err != nil {
			return fmt.Errorf("record a fetch: %w", err)
		}
	}
	return nil
}

func (e endpoint) shallow() error {
	return fault.New(fault.FailedPrecondition, "%s is a shallow repository, and merging needs the whole history", e.where).
		Try("run `git fetch --unshallow` in it")
}
