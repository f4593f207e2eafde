package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

const maxSubmoduleDepth = 8

// submodule is a section of .gitmodules.
type submodule struct{ name, path, url, update string }

// resolveSubmodules checks each submodule out from a mirror of its own. Unlike git submodule update, that fetches
// once for all checks, and lets us decide for each URL whether it is allowed and who gets the credential.
func (w checkout) resolveSubmodules(ctx context.Context, pins []treeEntry) error {
	if len(pins) == 0 {
		return nil
	}
	declared, err := w.readSubmodules(ctx)
	if err != nil {
		return inSubmodule(pins[0].path, err)
	}
	for _, pin := range pins {
		if err := w.resolveSubmodule(ctx, declared[pin.path], repo.CommitID(pin.id)); err != nil {
			return inSubmodule(pin.path, err)
		}
	}
	return nil
}

func (w checkout) resolveSubmodule(ctx context.Context, module submodule, commit repo.CommitID) error {
	switch {
	case module.update == "none":
		return nil
	case module.url == "":
		return fault.New(fault.FailedPrecondition, ".gitmodules gives no URL for it").Try("add it to .gitmodules, or remove it with git rm")
	case w.depth >= maxSubmoduleDepth:
		return fault.New(fault.FailedPrecondition, "submodules are nested more than %d deep", maxSubmoduleDepth)
	}
	where, err := w.where.relative(module.url)
	if err != nil {
		return err
	}
	if where.isLocal() && !w.where.isLocal() {
		return fault.New(fault.FailedPrecondition, "its URL is a path on the server's machine, which only a local repository may use").
			Try("give it a network URL or a relative one in .gitmodules")
	}
	source := endpoint{client: w.client, where: where, tenant: w.tenant}
	if where.scheme == w.root.where.scheme && where.host == w.root.where.host {
		source.secret, source.onForge = w.root.secret, w.root.onForge
	}
	m, err := source.open(ctx, commit)
	if err != nil {
		return err
	}
	nested := checkout{mirror: m, root: w.root, commit: commit, path: filepath.Join(w.path, module.path), depth: w.depth + 1}
	if err := nested.make(ctx); err != nil {
		return err
	}
	return w.configure(ctx, setting{"submodule." + module.name + ".url", where.String()})
}

// readSubmodules returns the declared submodules by path.
func (w checkout) readSubmodules(ctx context.Context) (map[string]submodule, error) {
	byPath := map[string]submodule{}
	if !exists(w.path, ".gitmodules") {
		return byPath, nil
	}
	res, err := w.client.run(ctx, w.command("config", "--no-includes", "--blob="+string(w.commit)+":.gitmodules", "--list", "-z"))
	switch {
	case err != nil:
		return nil, err
	case res.interrupted != nil:
		return nil, res.failure("config")
	case !res.succeeded():
		return nil, fault.New(fault.FailedPrecondition, "cannot read .gitmodules: %s", lastWords(res.stderr)).Try("mend that file")
	}
	byName := map[string]submodule{}
	for _, record := range records(res.stdout, "\x00") {
		key, value, _ := strings.Cut(record, "\n")
		key, ok := strings.CutPrefix(key, "submodule.")
		dot := strings.LastIndexByte(key, '.')
		if !ok || dot < 0 {
			continue
		}
		module := byName[key[:dot]]
		module.name = key[:dot]
		switch key[dot+1:] {
		case "path":
			module.path = value
		case "url":
			module.url = value
		case "update":
			module.update = value
		}
		byName[module.name], byPath[module.path] = module, module
	}
	return byPath, nil
}

// inSubmodule names the submodule in an error. It does not wrap the cause: a commit that a submodule lacks is a flaw
// of the change, and must not be taken for repo.ErrMissingCommit of the candidate.
func inSubmodule(path string, err error) error {
	known, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return fmt.Errorf("submodule %q: %w", path, err)
	}
	code := fault.FailedPrecondition
	if known.Code == fault.Unavailable {
		code = fault.Unavailable
	}
	return fault.New(code, "submodule %q: %s", path, known.Message).Try("%s", known.Hint)
}
