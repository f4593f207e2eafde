package access

import (
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/keyed"
)

// TokenStream holds the tokens of every tenant, since a token is what names the tenant. The tenants and their groups
// are there too, so that one state says all that a token may do.
const TokenStream = "interlock-tokens"

// Directory is the state of TokenStream.
type Directory struct {
	// ByHash may still have tokens that have expired.
	ByHash  keyed.Map[string, Token]
	tenants keyed.Map[string, Tenant]
	// groups are by groupKey.
	groups keyed.Map[string, Group]
	// pruneAt is the number of tokens at which the expired ones are next dropped.
	pruneAt int
}

// Events are the events of TokenStream.
var Events = event.NewCatalog(
	TokenCreated{}, TokenRevoked{}, PersonAuthenticated{}, GroupGranted{}, GroupDeleted{}, TenantCreated{}, TenantChanged{},
)

// Fold applies one event.
func Fold(d Directory, e event.Event) Directory {
	switch p := e.Payload.(type) {
	case TokenCreated:
		return d.with(Token{
			Caller: Caller{p.Tenant, p.Name, p.Role, p.Grants}, Hash: p.Hash, ExpiresAt: p.ExpiresAt, RequestsPerMinute: p.RequestsPerMinute,
		}, e.Stamp)
	case PersonAuthenticated:
		return d.with(Token{Caller: Caller{Tenant: p.Tenant, Actor: p.Name}, Hash: p.Hash, ExpiresAt: p.ExpiresAt, Groups: p.Groups}, e.Stamp)
	case TokenRevoked:
		d.ByHash = d.ByHash.Without(p.Hash)
	case GroupGranted:
		d.groups = d.groups.With(groupKey(p.Tenant, p.Name), p.Group)
	case GroupDeleted:
		d.groups = d.groups.Without(groupKey(p.Tenant, p.Name))
	case TenantCreated:
		d.tenants = d.tenants.With(p.Name, p.Tenant)
	case TenantChanged:
		d.tenants = d.tenants.With(p.Name, p.Tenant)
	}
	return d
}

func (d Directory) with(token Token, stamp event.Stamp) Directory {
	if d.ByHash.Len() >= d.pruneAt {
		for hash, old := range d.ByHash.All() {
			if old.expired(stamp.At) {
				d.ByHash = d.ByHash.Without(hash)
			}
		}
		d.pruneAt = 2*d.ByHash.Len() + 100
	}
	token.CreatedBy, token.CreatedAt = stamp.Actor, stamp.At
	d.ByHash = d.ByHash.With(token.Hash, token)
	return d
}

// Authenticate finds the token in force that has a hash, with what it may do now.
func (d Directory) Authenticate(hash string, now time.Time) (Token, error) {
	token, found := d.ByHash.Get(hash)
	switch token = d.resolved(token); {
	case !found:
		return Token{}, fault.New(fault.Unauthenticated, "the token is not one of this server's, or has been revoked").
			Try("set INTERLOCK_TOKEN; the admin token is in admin.token in the server's data folder")
	case token.expired(now):
		return Token{}, fault.New(fault.Unauthenticated, "the token %s expired at %s", token.Actor, token.ExpiresAt.UTC().Format(time.RFC3339)).
			Try("sign in again, or ask an admin for a new token")
	case token.Role == "" && len(token.Grants) == 0:
		return Token{}, fault.New(fault.Unauthenticated, "no group of %s has a role any longer", token.Actor).Try("ask an admin of the tenant %s", token.Tenant)
	}
	return token, nil
}

// resolved gives a person the roles that their groups have now, and a token the rate that its tenant allows now.
func (d Directory) resolved(token Token) Token {
	if token.IsPerson() {
		rights := d.rightsOf(token.Tenant, token.Groups)
		token.Role, token.Grants = rights.Role, rights.Grants
	}
	tenant, _ := d.Tenant(token.Tenant)
	if most, limited := tenant.Limit(RequestsPerMinute); limited && (token.RequestsPerMinute == 0 || most < token.RequestsPerMinute) {
		token.RequestsPerMinute = most
	}
	return token
}
