package git

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// update is one ref of a push.
type update struct {
	ref string
	// to is empty to delete the ref.
	to repo.CommitID
	// leased makes the update depend on the ref being at from, or being absent when from is empty.
	leased bool
	from   repo.CommitID
}

// refStatus is a line of git push --porcelain.
type refStatus struct{ flag, summary string }

func (s refStatus) accepted() bool { return slices.Contains([]string{" ", "+", "-", "*", "="}, s.flag) }

// refused is false for "[remote failure]", which only means that no answer came.
func (s refStatus) refused() bool {
	return s.flag == "!" && (strings.HasPrefix(s.summary, "[rejected]") || strings.HasPrefix(s.summary, "[remote rejected]"))
}

// pushReply is what a push reported. A ref that it does not mention is neither accepted nor refused.
type pushReply struct {
	reply
	refs map[string]refStatus
}

// neverConnected matches lines that git prints only before it has sent a command. The words of a remote's hooks
// cannot match, as they come after "remote: ".
var neverConnected = regexp.MustCompile(`(?m)^fatal: (unable to access '|Authentication failed for '|could not read (Username|Password) for '` +
	`|repository '.*' not found|Could not read from remote repository|unable to connect to |unable to look up )`)

func (r pushReply) sentNothing() bool {
	return r.interrupted == nil && len(r.refs) == 0 && neverConnected.MatchString(r.stderr)
}

func (r pushReply) lacksAtomic() bool {
	return r.interrupted == nil && strings.Contains("\n"+r.stderr, "\nfatal: the receiving end does not support --atomic push")
}

// detail is everything that git and the remote said against the push.
func (r pushReply) detail() string {
	var lines []string
	for ref, status := range r.refs {
		if !status.accepted() {
			lines = append(lines, ref+" "+status.summary)
		}
	}
	slices.Sort(lines)
	return lastWords(r.key.redact(r.stderr + "\n" + strings.Join(lines, "\n")))
}

// push returns an error only when git never started.
func (m *mirror) push(ctx context.Context, updates []update, options ...string) (pushReply, error) {
	args := append([]string{"push", "--porcelain", "--no-verify"}, options...)
	var refspecs []string
	for _, u := range updates {
		if u.leased {
			args = append(args, "--force-with-lease="+u.ref+":"+string(u.from))
		}
		refspecs = append(refspecs, string(u.to)+":"+u.ref)
	}
	args = slices.Concat(args, []string{"--", m.where.String()}, refspecs)
	cmd := command{gitDir: m.dir, args: args, limit: m.client.limits.push}
	if m.where.isLocal() {
		cmd.reprieve = m.client.limits.reprieve
	}
	r, err := m.talk(ctx, cmd)
	if err != nil {
		return pushReply{}, err
	}
	return readPush(r), nil
}

func readPush(r reply) pushReply {
	pushed := pushReply{reply: r, refs: map[string]refStatus{}}
	for _, line := range records(r.stdout, "\n") {
		if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 {
			_, ref, _ := strings.Cut(fields[1], ":")
			pushed.refs[ref] = refStatus{flag: fields[0], summary: fields[2]}
		}
	}
	return pushed
}
