package githost

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Push is what a push does to one branch.
type Push struct {
	Repository   *Repository
	User, Branch string
	// Old is empty for a new branch, and New for a deleted one.
	Old, New repo.CommitID
	// Forced is true when Old and New are commits, and New does not descend from Old.
	Forced bool
}

// preReceive describes the push on descriptor 3, ending with an empty line, and reads any refusal from descriptor 4.
const preReceive = `
while read -r old new ref; do
	git merge-base --is-ancestor "$old" "$new" 2>/dev/null
	echo "$old $new $ref $?" >&3
done
echo >&3
read -r refusal <&4
[ -z "$refusal" ] || { echo "$refusal" >&2; exit 1; }
`

// receive runs receive-pack, and answers its hook.
func (h *Host) receive(cmd *exec.Cmd, by Push) error {
	questions, hookWrites, err := os.Pipe()
	if err != nil {
		return err
	}
	hookReads, verdict, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd.ExtraFiles = []*os.File{hookWrites, hookReads}
	if err := errors.Join(cmd.Start(), hookWrites.Close(), hookReads.Close()); err != nil {
		return err
	}
	var pushes []Push
	var refusal string
	for lines := bufio.NewScanner(questions); lines.Scan() && lines.Text() != ""; {
		fields, push := strings.Fields(lines.Text()), by
		push.Old, push.New, push.Forced = commitOrNone(fields[0]), commitOrNone(fields[1]), fields[3] == "1"
		var isBranch bool
		if push.Branch, isBranch = strings.CutPrefix(fields[2], "refs/heads/"); isBranch {
			pushes, refusal = append(pushes, push), cmp.Or(refusal, h.rules.Refuse(push))
		}
	}
	fmt.Fprintln(verdict, refusal)
	err = errors.Join(verdict.Close(), cmd.Wait(), questions.Close())
	for _, push := range pushes {
		// A push that the rules let through can still lose a race for the branch.
		if refusal == "" && by.Repository.Branch(push.Branch) != push.Old {
			h.rules.Pushed(push)
		}
	}
	return err
}

func commitOrNone(id string) repo.CommitID {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return repo.CommitID(id)
}
