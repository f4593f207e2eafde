// Package forges picks the adapter for a repository.
package forges

import (
	"context"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm"
	"github.com/interlock-mq/interlock/scm/gitea"
	"github.com/interlock-mq/interlock/scm/github"
	"github.com/interlock-mq/interlock/scm/gitlab"
)

type adapter struct {
	kind   forge.Kind
	open   func(scm.Options) (scm.Forge, error)
	detect func(context.Context, scm.Options) bool
}

var adapters = []adapter{
	{forge.GitHub, func(options scm.Options) (scm.Forge, error) { return github.New(options) }, github.Detect},
	{forge.Gitea, func(options scm.Options) (scm.Forge, error) { return gitea.New(options) }, gitea.Detect},
	{forge.GitLab, func(options scm.Options) (scm.Forge, error) { return gitlab.New(options) }, gitlab.Detect},
}

// Open makes the adapter of a kind.
func Open(kind forge.Kind, options scm.Options) (scm.Forge, error) {
	for _, adapter := range adapters {
		if adapter.kind == kind {
			return adapter.open(options)
		}
	}
	return nil, fault.New(fault.InvalidArgument, "there is no adapter for the forge %q", kind)
}

// Detect says which kind of forge a repository is on, or nothing for a plain git server.
func Detect(ctx context.Context, options scm.Options) forge.Kind {
	for _, adapter := range adapters {
		if adapter.detect(ctx, options) {
			return adapter.kind
		}
	}
	return ""
}
