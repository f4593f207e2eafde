package access

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxTokens bounds a tenant's tokens in force, whatever its quota.
const MaxTokens = 10_000

// Token is a bearer token, or a person's sign-in. Only its hash is ever stored.
type Token struct {
	Caller
	Hash string
	// Groups are a person's, and give them their roles.
	Groups []string
	// ExpiresAt is zero for never, and RequestsPerMinute for any number.
	ExpiresAt         time.Time
	RequestsPerMinute int
	CreatedBy         string
	CreatedAt         time.Time
}

func (t Token) expired(now time.Time) bool { return !t.ExpiresAt.IsZero() && !now.Before(t.ExpiresAt) }

// HashToken needs no salt or stretching, because a token is long and random.
func HashToken(bearer string) string {
	sum := sha256.Sum256([]byte(bearer))
	return hex.EncodeToString(sum[:])
}

// TokenCreated puts a token in force.
type TokenCreated struct {
	Tenant string `json:"tenant"`
	Name   string `json:"name"`
	Rights
	Hash string `json:"hash"`
	// ExpiresAt is when it ends by itself.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// RequestsPerMinute is its own rate limit.
	RequestsPerMinute int `json:"requestsPerMinute,omitempty"`
}

// TokenRevoked ends a token, or one sign-in of a person.
type TokenRevoked struct {
	Tenant string `json:"tenant"`
	Name   string `json:"name"`
	Hash   string `json:"hash"`
}

func (TokenCreated) EventName() string { return "token.created" }
func (TokenRevoked) EventName() string { return "token.revoked" }

// Tokens lists a tenant's tokens and sign-ins that have not expired, by name and then oldest first.
func (d Directory) Tokens(tenant string, now time.Time) (owned []Token) {
	for _, token := range d.ByHash.All() {
		if token.Tenant == tenant && !token.expired(now) {
			owned = append(owned, d.resolved(token))
		}
	}
	slices.SortFunc(owned, func(a, b Token) int {
		return cmp.Or(strings.Compare(a.Actor, b.Actor), a.CreatedAt.Compare(b.CreatedAt))
	})
	return owned
}

// CountTokens leaves out people's sign-ins, which no quota bounds.
func (d Directory) CountTokens(tenant string, now time.Time) int {
	return len(slices.DeleteFunc(d.Tokens(tenant, now), Token.IsPerson))
}

// revocations end all that is in force under a name, oldest first.
func (d Directory) revocations(tenant, name string, now time.Time) (events []event.Payload) {
	for _, token := range d.Tokens(tenant, now) {
		if token.Actor == name {
			events = append(events, TokenRevoked{tenant, name, token.Hash})
		}
	}
	return events
}

func (t TokenCreated) check(now time.Time) error {
	switch {
	case strings.EqualFold(t.Name, SystemActor):
		return fault.New(fault.InvalidArgument, "the name %s is kept for what Interlock does by itself", SystemActor)
	case !t.ExpiresAt.IsZero() && !now.Before(t.ExpiresAt):
		return fault.New(fault.InvalidArgument, "the token would expire at %s, which is past", t.ExpiresAt.UTC().Format(time.RFC3339))
	case t.RequestsPerMinute < 0:
		return fault.New(fault.InvalidArgument, "a rate limit cannot be negative")
	}
	return cmp.Or(text.CheckName("token", t.Name), t.Check())
}

// RevokeCommand is for a hint. It names the tenant, since the site's admin may have a token of that name too.
func RevokeCommand(tenant, name string) string {
	command := "interlock token revoke " + text.ShellWord(name)
	if tenant == "" || tenant == DefaultTenant {
		return command
	}
	return command + " --tenant " + text.ShellWord(tenant)
}

// CreateToken decides on a new token.
func (d Directory) CreateToken(wanted TokenCreated, now time.Time) ([]event.Payload, error) {
	tenant, err := d.Tenant(wanted.Tenant)
	if err := cmp.Or(err, wanted.check(now)); err != nil {
		return nil, err
	}
	if len(d.revocations(wanted.Tenant, wanted.Name, now)) > 0 {
		return nil, fault.New(fault.AlreadyExists, "there is already a token named %s", wanted.Name).
			Try("a token is shown only once; to replace it, first run: %s", RevokeCommand(wanted.Tenant, wanted.Name))
	}
	count := d.CountTokens(wanted.Tenant, now)
	if count >= MaxTokens {
		return nil, fault.New(fault.ResourceExhausted, "there are %d tokens, which is the limit", MaxTokens)
	}
	wanted.Rights = union(wanted.Rights)
	return []event.Payload{wanted}, tenant.Allow(Tokens, count+1)
}

// AdminTokenName is the name of the token that a server writes to its data folder.
const AdminTokenName = "admin"

// InstallAdminToken decides to put the site's first token in force, in place of any other of its name. No quota bars
// it, since it is the way back in.
func (d Directory) InstallAdminToken(hash string, now time.Time) ([]event.Payload, error) {
	if holder, held := d.ByHash.Get(hash); held && holder.Tenant == DefaultTenant && holder.Actor == AdminTokenName {
		return nil, nil
	} else if held {
		return nil, fault.New(fault.AlreadyExists, "that token is already in force under another name")
	}
	created := TokenCreated{Tenant: DefaultTenant, Name: AdminTokenName, Rights: Rights{Role: Admin}, Hash: hash}
	return append(d.revocations(DefaultTenant, AdminTokenName, now), created), nil
}

// CheckRevoking refuses to let the admin token revoke itself.
func (c Caller) CheckRevoking(name string) error {
	if c.Tenant == DefaultTenant && name == AdminTokenName && c.Actor == name {
		return fault.New(fault.FailedPrecondition, "the admin token cannot revoke itself, which could leave nobody able to sign in").
			Try("to replace it, empty the file admin.token in the data folder and restart the server; to do without it, revoke it with another admin's token")
	}
	return nil
}

// RevokeToken decides to end a token, or every sign-in of a person.
func (d Directory) RevokeToken(tenant, name string, now time.Time) ([]event.Payload, error) {
	events := d.revocations(tenant, name, now)
	if len(events) == 0 {
		return nil, fault.New(fault.NotFound, "there is no token named %q", text.Clip(name, 80)).Try("interlock token list")
	}
	return events, nil
}
