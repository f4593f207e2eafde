package git

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock-mq/interlock/domain/fault"
)

const (
	maxURLBytes = 2048
	urlAdvice   = "use an absolute path, or an https://, http://, ssh://, git:// or user@host:path URL"
)

// location is a URL that is safe to hand to git, and to show.
type location struct {
	// scheme is file, git, http, https or ssh.
	scheme string
	user   string
	// host is in lower case, with its port unless that is the default. It is empty for a local path.
	host string
	// origin + path is the URL. The origin of a local path is empty, and that of user@host:path ends with the colon.
	origin, path string
}

var (
	defaultPorts = map[string]string{"git": "9418", "http": "80", "https": "443", "ssh": "22"}

	helperSyntax = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)::`)
	schemeSyntax = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://`)
	scpSyntax    = regexp.MustCompile(`^(?:([^/:]+)@)?(\[[0-9A-Fa-f:.]+\]|[^/:@\[\]]+):(.*)$`)
	hostSyntax   = regexp.MustCompile(`^([\pL\pN_][\pL\pN_.-]*|\[[0-9A-Fa-f:.]+\])$`)
	// passwordSyntax is user:password@ at the start of the authority.
	passwordSyntax = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*://)?[^/:\[]*:[^/]*@`)
	// tokenSyntax knows the tokens that forges tell people to put where the user goes.
	tokenSyntax = regexp.MustCompile(`^(gh[pousr]_|github_pat_|glpat-)|^[0-9a-f]{40}$`)
)

// parseLocation never repeats the URL in an error, since a malformed one may hold a password anywhere.
func parseLocation(raw string) (location, error) {
	switch {
	case raw == "":
		return location{}, badURL("is empty")
	case len(raw) > maxURLBytes:
		return location{}, badURL("is too long")
	case !utf8.ValidString(raw) || strings.ContainsFunc(raw, unicode.IsControl):
		return location{}, badURL("holds a control character or is not UTF-8")
	case strings.HasPrefix(raw, "-"):
		return location{}, badURL("starts with a dash")
	case strings.HasPrefix(raw, "/"):
		return location{scheme: "file", path: raw}, nil
	case helperSyntax.MatchString(raw):
		return location{}, badProtocol(helperSyntax.FindStringSubmatch(raw)[1] + "::")
	case passwordSyntax.MatchString(raw):
		return location{}, passwordInURL()
	case schemeSyntax.MatchString(raw):
		return parseURL(raw)
	case scpSyntax.MatchString(raw):
		parts := scpSyntax.FindStringSubmatch(raw)
		where := location{scheme: "ssh", user: parts[1], origin: strings.TrimSuffix(raw, parts[3]), path: parts[3]}
		return where.withHost(parts[2], "")
	}
	return location{}, fault.New(fault.InvalidArgument, "the repository's URL is a relative path").
		Try("give the absolute path on the server's machine, or a URL")
}

func parseURL(raw string) (location, error) {
	scheme, rest, _ := strings.Cut(raw, "://")
	scheme = strings.ToLower(scheme)
	if scheme != "file" && defaultPorts[scheme] == "" {
		return location{}, badProtocol(scheme + "://")
	}
	parsed, err := url.Parse(raw)
	switch {
	case err != nil:
		return location{}, badURL("is malformed")
	case strings.ContainsAny(raw, "?#"):
		return location{}, badURL("has a query or a fragment")
	case tokenSyntax.MatchString(parsed.User.Username()):
		return location{}, passwordInURL()
	case scheme == "file" && (parsed.Path == "" || parsed.Host != "" && parsed.Host != "localhost"):
		return location{}, badURL("needs an absolute path after file://")
	case scheme == "file":
		return parseLocation(parsed.Path)
	}
	authority, rest, _ := strings.Cut(rest, "/")
	where := location{scheme: scheme, user: parsed.User.Username(), origin: scheme + "://" + authority, path: "/" + rest}
	return where.withHost(strings.TrimSuffix(parsed.Host, ":"+parsed.Port()), parsed.Port())
}

func (l location) withHost(name, port string) (location, error) {
	switch {
	case !hostSyntax.MatchString(name):
		return location{}, badURL("has no valid host")
	case strings.HasPrefix(l.user, "-") || strings.HasPrefix(l.path, "-"):
		return location{}, badURL("has a user or a path that starts with a dash")
	case l.path == "":
		return location{}, badURL("has no path")
	}
	l.host = strings.ToLower(name)
	if port != "" && port != defaultPorts[l.scheme] {
		l.host += ":" + port
	}
	return l, nil
}

func badURL(flaw string) error {
	return fault.New(fault.InvalidArgument, "the repository's URL %s", flaw).Try(urlAdvice)
}

func badProtocol(name string) error {
	return fault.New(fault.InvalidArgument, "the protocol %s is not allowed", name).Try(urlAdvice)
}

func passwordInURL() error {
	return fault.New(fault.InvalidArgument, "the repository's URL holds a password or a token").
		Try("take it out of the URL, store it as a secret, and name that secret as the credential")
}

func (l location) String() string { return l.origin + l.path }

func (l location) isLocal() bool { return l.scheme == "file" }

func (l location) isHTTP() bool { return l.scheme == "http" || l.scheme == "https" }

// identity is the same for every spelling of a repository. See repo.Probe.
func (l location) identity() string {
	name := l.path
	if unescaped, err := url.PathUnescape(name); err == nil && strings.Contains(l.origin, "://") {
		name = unescaped
	}
	name = strings.TrimSuffix(strings.TrimSuffix(path.Clean("/"+name), ".git"), "/")
	return cmp.Or(l.host, "localhost") + name
}

// relative resolves a submodule's URL, which is relative only if it starts with ./ or ../.
func (l location) relative(reference string) (location, error) {
	if strings.HasPrefix(reference, "./") || strings.HasPrefix(reference, "../") {
		reference = l.origin + path.Join(l.path, reference)
	}
	return parseLocation(reference)
}
