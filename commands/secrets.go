package commands

import (
	"cmp"
	"context"
	"strings"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxSecretBytes bounds a secret's value.
const MaxSecretBytes = 64 << 10

// SetSecret stores a secret, and reports whether it replaced one.
func (s *Service) SetSecret(ctx context.Context, caller access.Caller, name, value string) (existed bool, err error) {
	if err := cmp.Or(caller.Require(access.Administer), text.CheckName("secret", name)); err != nil {
		return false, err
	}
	if strings.TrimSpace(value) == "" || len(value) > MaxSecretBytes {
		return false, fault.New(fault.InvalidArgument, "a secret must not be empty, or longer than %d bytes", MaxSecretBytes)
	}
	switch _, err = s.ports.Secrets.Get(ctx, caller.Tenant, name); {
	case fault.Is(err, fault.NotFound):
		err = s.allowMore(ctx, caller.Tenant, access.Secrets, 1)
	case err == nil, fault.Is(err, fault.FailedPrecondition):
		// One that another key encrypted is replaced like any other.
		existed, err = true, nil
	}
	if err != nil {
		return false, err
	}
	return existed, s.ports.Secrets.Put(ctx, caller.Tenant, name, []byte(value))
}

// DeleteSecret deletes a secret that no queue uses, and reports whether there was one.
func (s *Service) DeleteSecret(ctx context.Context, caller access.Caller, name string) (existed bool, err error) {
	if err := cmp.Or(caller.Require(access.Administer), text.CheckName("secret", name)); err != nil {
		return false, err
	}
	queues, err := s.LiveQueues(ctx)
	if err != nil {
		return false, err
	}
	for _, state := range queues {
		if err := state.CheckUnneeded(caller.Tenant, name); err != nil {
			return false, err
		}
	}
	return s.ports.Secrets.Delete(ctx, caller.Tenant, name)
}
