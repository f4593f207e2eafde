package server

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/graph"
	"github.com/interlock-mq/interlock/scm/egress"
	"github.com/interlock-mq/interlock/storage"
)

// wireAccess sets up what keeps secrets and signs people in, and returns the key of forges' webhooks.
func (s *server) wireAccess(ctx context.Context) (webhookKey []byte, err error) {
	ring, err := storage.OpenKeyring(s.keyFolder().Path("secret.key"))
	if err != nil {
		return nil, err
	}
	if ring.Rotating() {
		s.Logger.Warn("a rotation of the key was cut short, so secret.key still has the old one; end it with: interlock secret rotate-key")
	}
	s.secrets, s.sessions = storage.NewSecrets(s.pool, ring), storage.NewSessions(s.pool, ring)
	s.transports, s.PublicURL = &egress.Transports{Tenants: s.tenant}, strings.TrimRight(s.PublicURL, "/")
	if s.baseURL = cmp.Or(s.PublicURL, s.url); s.OIDC.Issuer != "" {
		s.identity = &identityProvider{OIDC: s.OIDC, redirectURL: s.baseURL + oidcCallbackPath}
	}
	return s.secrets.WebhookKey(ctx)
}

// tenant serves the parts that commands are made from, and so cannot be handed the commands.
func (s *server) tenant(ctx context.Context, name string) (access.Tenant, error) {
	return s.commands.Tenant(ctx, name)
}

func (s *server) rotateKey(ctx context.Context) (graph.Rotation, error) {
	if err := s.requireAlone(ctx); err != nil {
		return graph.Rotation{}, err
	}
	rotation, err := s.secrets.RotateKey(ctx)
	// Whoever joins next is compared with the new key. The next renewal sees to that otherwise.
	_, _ = s.roster.Confirm(ctx)
	return graph.Rotation(rotation), err
}

// installAdminToken makes a token when the folder has none, and puts it in force when the log has never had one.
// A token that was revoked stays revoked until its file is emptied or deleted.
func (s *server) installAdminToken(ctx context.Context) error {
	bearer, err := s.dir.ReadAdminToken()
	// A replica's folder may well start empty, which is no reason to revoke the token that everyone uses.
	if errors.Is(err, fs.ErrNotExist) && s.headAtStart != eventstore.Start && (s.KeysDir != "" || s.hasCompany()) {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && bearer == "" {
		// The log comes first: a crash in between leaves no file, and the next start tries again.
		bearer = commands.NewBearer()
		if err := s.commands.InstallAdminToken(ctx, bearer); err != nil {
			return err
		}
		return s.dir.WriteAdminToken(bearer)
	}
	if err != nil {
		return err
	}
	if s.headAtStart == eventstore.Start {
		return s.commands.InstallAdminToken(ctx, bearer)
	}
	if _, _, err = s.commands.Authenticate(ctx, bearer); fault.Is(err, fault.Unauthenticated) {
		s.Logger.Warn("the admin token's file holds no token in force; empty it and restart to get a new one", "file", s.dir.AdminTokenPath())
		return nil
	}
	return err
}
