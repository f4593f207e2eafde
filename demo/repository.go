package demo

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

//go:embed project
var project embed.FS

const target = "main"

// repository is a bare remote, and the clone in which the demo writes its changes.
type repository struct {
	remote, clone string
}

func createRepository(ctx context.Context, dir string) (repository, error) {
	r := repository{remote: filepath.Join(dir, "railway.git"), clone: filepath.Join(dir, "railway")}
	files, err := fs.Sub(project, "project")
	if err == nil {
		err = os.CopyFS(r.clone, files)
	}
	if err != nil {
		return r, fmt.Errorf("write the demo's project: %w", err)
	}
	return r, r.git(ctx,
		[]string{"init", "--bare", "--initial-branch", target, r.remote},
		[]string{"init", "--initial-branch", target},
		[]string{"remote", "add", "origin", r.remote},
		[]string{"add", "--all"},
		[]string{"commit", "--message", "Open Central station"},
		[]string{"push", "origin", target},
	)
}

// push makes a change's branch. Each starts from the first commit, as if all had been written at the same time.
func (r repository) push(ctx context.Context, c change) error {
	if err := r.git(ctx, []string{"checkout", "--detach", target}); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(r.clone, c.path), []byte(c.content), 0o600); err != nil {
		return fmt.Errorf("write the change %s: %w", c.branch, err)
	}
	return r.git(ctx, []string{"add", "--all"}, []string{"commit", "--message", c.title}, []string{"push", "origin", "HEAD:refs/heads/" + c.branch})
}

// git runs commands in the clone, untouched by the user's configuration.
func (r repository) git(ctx context.Context, commands ...[]string) error {
	for _, arguments := range commands {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// A command is left to finish, and Ctrl-C misses it, so that none of its children writes to a folder that is being removed.
		command := exec.Command("git", append([]string{"-c", "user.name=Interlock demo", "-c", "user.email=demo@example.com", "-c", "gc.auto=0"}, arguments...)...)
		command.Dir, command.SysProcAttr = r.clone, &syscall.SysProcAttr{Setpgid: true}
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s in the demo's repository: %w: %s", arguments[0], err, bytes.TrimSpace(output))
		}
	}
	return nil
}
