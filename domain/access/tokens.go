package access

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/text"
)

// TokenStream holds the tokens of every tenant, since a token is what names the tenant.
const TokenStream = "interlock-tokens"

// MaxTokens bounds the tokens in force.
const MaxTokens = 10_000

// Token is a bearer token in force. Only its hash is ever stored.
type Token struct {
	Caller
	CreatedBy string
	CreatedAt time.Time
}

// Tokens are the tokens in force, by hash.
type Tokens struct {
	ByHash keyed.Map[string, Token]
}

// HashToken needs no salt or stretching, because a token is long and random.
func HashToken(bearer string) string {
	sum := sha256.Sum256([]byte(bearer))
	return hex.EncodeToString(sum[:])
}

// TokenCreated puts a token in force.
type TokenCreated struct {
	Tenant string `json:"tenant"`
	Name   string `json:"name"`
	Role   Role   `json:"role"`
	Hash   string `json:"hash"`
}

// TokenRevoked ends a token.
type TokenRevoked struct {
	Tenant string `json:"tenant"`
	Name   string `json:"name"`
	Hash   string `json:"hash"`
}

func (TokenCreated) EventName() string { return "token.created" }
func (TokenRevoked) EventName() string { return "token.revoked" }

// Events are the events of TokenStream.
var Events = event.NewCatalog(TokenCreated{}, TokenRevoked{})

// Fold applies one event.
func Fold(tokens Tokens, e event.Event) Tokens {
	switch p := e.Payload.(type) {
	case TokenCreated:
		tokens.ByHash = tokens.ByHash.With(p.Hash, Token{Caller{Tenant: p.Tenant, Actor: p.Name, Role: p.Role}, e.Actor, e.At})
	case TokenRevoked:
		tokens.ByHash = tokens.ByHash.Without(p.Hash)
	}
	return tokens
}

// Of lists a tenant's tokens by name.
func (t Tokens) Of(tenant string) []Token {
	var owned []Token
	for _, token := range t.ByHash.All() {
		if token.Tenant == tenant {
			owned = append(owned, token)
		}
	}
	slices.SortFunc(owned, func(a, b Token) int { return strings.Compare(a.Actor, b.Actor) })
	return owned
}

func (t Tokens) hashOf(tenant, name string) (string, bool) {
	for hash, token := range t.ByHash.All() {
		if token.Tenant == tenant && token.Actor == name {
			return hash, true
		}
	}
	return "", false
}

// Create decides on a new token. With replace, it takes the place of the one of the same name.
func (t Tokens) Create(wanted TokenCreated, replace bool) ([]event.Payload, error) {
	if err := text.CheckName("token", wanted.Name); err != nil {
		return nil, err
	}
	hash, taken := t.hashOf(wanted.Tenant, wanted.Name)
	holder, held := t.ByHash.Get(wanted.Hash)
	switch {
	case strings.EqualFold(wanted.Name, SystemActor):
		return nil, fault.New(fault.InvalidArgument, "the name %s is kept for what Interlock does by itself", SystemActor)
	case !slices.Contains(Roles(), wanted.Role):
		return nil, fault.New(fault.InvalidArgument, "there is no role %q", wanted.Role)
	case held && hash == wanted.Hash && holder.Role == wanted.Role:
		return nil, nil
	case held && hash != wanted.Hash:
		return nil, fault.New(fault.AlreadyExists, "that token is already in force under another name")
	case taken && replace:
		return []event.Payload{TokenRevoked{wanted.Tenant, wanted.Name, hash}, wanted}, nil
	case taken:
		return nil, fault.New(fault.AlreadyExists, "there is already a token named %s", wanted.Name).
			Try("a token is shown only once; to replace it, first run: interlock token revoke %s", wanted.Name)
	case t.ByHash.Len() >= MaxTokens:
		return nil, fault.New(fault.ResourceExhausted, "there are %d tokens, which is the limit", MaxTokens)
	}
	return []event.Payload{wanted}, nil
}

// Revoke decides to end a token.
func (t Tokens) Revoke(tenant, name string) ([]event.Payload, error) {
	hash, found := t.hashOf(tenant, name)
	if !found {
		return nil, fault.New(fault.NotFound, "there is no token named %q", text.Clip(name, 80)).Try("interlock token list")
	}
	return []event.Payload{TokenRevoked{tenant, name, hash}}, nil
}
