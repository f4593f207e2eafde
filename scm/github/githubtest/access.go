package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/scm/forgetest/githost"
)

// asApp is needed by the routes that take the App's own signature, and no token.
const asApp = "app"

var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// Access is what the queue's credential is allowed.
type Access struct {
	// Permissions are the App's, such as "contents": "write". Scopes are the token's.
	Permissions map[string]string
	Scopes      string
	// Hourly and GraphQL are the primary rate limits, and Writes is the secondary one.
	Hourly, GraphQL, Writes githost.Allowance
	// Requests counts all that arrived, the refused too.
	Requests int
	// Tokens has the expiry of each of the installation's tokens.
	Tokens map[string]time.Time
}

func fullAccess() Access {
	return Access{
		Permissions: map[string]string{
			"contents": "write", "workflows": "write", "pull_requests": "write", "statuses": "write", "checks": "read", "actions": "write",
			"administration": "write", "repository_hooks": "write", "members": "read",
		},
		Scopes: "read:org, repo, workflow", Tokens: map[string]time.Time{},
		Hourly: githost.Allowance{Limit: 5000, Window: time.Hour}, GraphQL: githost.Allowance{Limit: 5000, Window: time.Hour},
		Writes: githost.Allowance{Limit: 80, Window: time.Minute},
	}
}

// WithAccess reads or changes what the queue is allowed.
func (s *Site) WithAccess(use func(*Access)) {
	defer s.lock()()
	use(&s.access)
}

func tokenOf(login string) string { return "token-of-" + login }

func (s *Site) signIn(token string) (login string) {
	if time.Now().Before(s.access.Tokens[token]) {
		return QueueApp
	}
	if login, isUsers := strings.CutPrefix(token, tokenOf("")); isUsers && accounts[login].id != 0 {
		return login
	}
	return ""
}

func (s *Site) gitSignIn(_, password string) string {
	defer s.lock()()
	return s.signIn(password)
}

func signedByApp(token string) bool {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(strconv.FormatInt(accounts[QueueApp].id, 10)), jwt.WithIssuedAt(), jwt.WithExpirationRequired())
	return err == nil && claims.IssuedAt != nil && time.Until(claims.ExpiresAt.Time) <= 10*time.Minute
}

// may reports whether someone has a permission, written as GitHub's header does: contents=write.
func (s *Site) may(login, needs string) bool {
	name, level, _ := strings.Cut(needs, "=")
	switch role := accounts[login].role; {
	case level == "":
		return true
	case login == QueueApp:
		return s.access.Permissions[name] == level || s.access.Permissions[name] == "write"
	case name == "administration" || name == "repository_hooks":
		return role == "admin"
	default:
		return level == "read" || role == "write" || role == "admin"
	}
}

// admit returns a refusal, or else a zero status.
func (s *Site) admit(c *call, needs string, primary *githost.Allowance) (int, any) {
	s.access.Requests++
	token, now := strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer "), time.Now()
	if needs != asApp {
		c.login = s.signIn(token)
	} else if signedByApp(token) {
		c.login = QueueApp
	}
	if c.login != QueueApp {
		c.header.Set("X-OAuth-Scopes", s.access.Scopes)
	}
	named := c.PathValue("owner") + "/" + c.PathValue("repo")
	switch {
	case c.login == "":
		return http.StatusUnauthorized, refusal{"Bad credentials"}
	case !primary.Take(now):
		return http.StatusForbidden, refusal{"API rate limit exceeded."}
	case c.Method != http.MethodGet && primary == &s.access.Hourly && !s.access.Writes.Take(now):
		c.header.Set("Retry-After", s.access.Writes.RetryAfter(now))
		return http.StatusForbidden, refusal{"You have exceeded a secondary rate limit."}
	case named != "/" && s.repositories[named] == nil, !s.may(c.login, needs) && c.login != QueueApp:
		return notFound()
	case !s.may(c.login, needs):
		c.header.Set("X-Accepted-GitHub-Permissions", needs)
		return http.StatusForbidden, refusal{"Resource not accessible by integration"}
	}
	return 0, nil
}

func reportAllowance(header http.Header, allowance *githost.Allowance) {
	header.Set("X-RateLimit-Limit", strconv.Itoa(allowance.Limit))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(allowance.Remaining()))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(allowance.Reset.Unix(), 10))
}

func (s *Site) getInstallation(*call) (int, any) {
	return http.StatusOK, struct {
		*gh.Installation
		Permissions map[string]string `json:"permissions"`
	}{&gh.Installation{ID: new(int64(1)), AppID: app(QueueApp).ID, AppSlug: app(QueueApp).Slug}, s.access.Permissions}
}

func (s *Site) createToken(*call) (int, any) {
	token, expires := "ghs_"+rand.Text(), time.Now().Add(time.Hour).Truncate(time.Second)
	s.access.Tokens[token] = expires
	return http.StatusCreated, gh.InstallationToken{Token: &token, ExpiresAt: &gh.Timestamp{Time: expires}}
}
