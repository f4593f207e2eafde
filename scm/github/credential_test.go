package github_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm"
	"github.com/interlock-mq/interlock/scm/github"
	"github.com/interlock-mq/interlock/scm/github/githubtest"
)

func TestAnAppsTokenIsKeptUntilNearItsEndOrRevoked(t *testing.T) {
	site := githubtest.New(t, githubtest.Config{})
	synctest.Test(t, func(t *testing.T) {
		adapter := site.Connect(answeredBy(site.Options(), site.ServeHTTP))
		token := func() string { return must(adapter.GitCredential(t.Context()))(t).Password }
		first := token()
		<-time.After(44 * time.Minute)
		expect(t, "the token is kept", token() == first, true)
		<-time.After(2 * time.Minute)
		expect(t, "the token is kept near its end", token() == first, false)

		site.WithAccess(func(a *githubtest.Access) { clear(a.Tokens) })
		_, err := adapter.OpenPullRequests(t.Context())
		failsWith(t, err, fault.PermissionDenied, "Bad credentials")
		must(adapter.OpenPullRequests(t.Context()))(t)
	})
}

func TestABadCredentialOrAddressIsNamed(t *testing.T) {
	site := githubtest.New(t, githubtest.Config{})
	good := site.Options()
	_, key, _ := strings.Cut(good.Secret, "\n")
	for _, test := range []struct {
		url, secret string
		code        fault.Code
		words       string
	}{
		{good.URL, key, fault.InvalidArgument, "no App's id"},
		{good.URL, good.Secret[:200], fault.InvalidArgument, "not an App's RSA key"},
		{good.URL, "two words", fault.InvalidArgument, "neither a token"},
		{good.URL + "/pulls", good.Secret, fault.InvalidArgument, "not the address of a repository"},
		{good.URL, "1\n" + key, fault.PermissionDenied, "Bad credentials"},
		{good.URL + "-other", good.Secret, fault.PermissionDenied, "not installed on acme/widgets-other"},
	} {
		adapter, err := github.New(scm.Options{URL: test.url, Secret: test.secret, HTTP: good.HTTP})
		if err == nil {
			_, err = adapter.PullRequest(t.Context(), 1)
		}
		failsWith(t, err, test.code, test.words)
	}
}

func TestWhatACredentialLacksIsNamed(t *testing.T) {
	site := githubtest.New(t, githubtest.Config{})
	site.WithAccess(func(a *githubtest.Access) {
		a.Permissions["actions"], a.Scopes = "read", "repo, admin:org"
		delete(a.Permissions, "pull_requests")
	})
	lacks := func(options scm.Options) (heads []string) {
		for _, sentence := range must(site.Connect(options).Repository(t.Context()))(t).Lacks {
			heads = append(heads, sentence[:strings.IndexAny(sentence, ",.")])
		}
		return heads
	}
	expect(t, "the App", lacks(site.Options()), []string{"The App needs the permission Pull requests: write", "The App needs the permission Actions: write"})
	expect(t, "a reader's token", lacks(site.OptionsOf("visitor")), []string{"The user visitor may not write to the repository", "The token needs the scope workflow"})

	_, err := site.Connect(site.Options()).OpenPullRequests(t.Context())
	failsWith(t, err, fault.PermissionDenied, "pull_requests=read")
}

func TestTheTokenGoesToTheSitesAPIAndNowhereElse(t *testing.T) {
	for site, want := range map[string][2]string{
		"https://github.com":           {"https://api.github.com", "https://api.github.com/graphql"},
		"https://acme.ghe.com":         {"https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql"},
		"https://git.example.com:8443": {"https://git.example.com:8443/api/v3", "https://git.example.com:8443/api/graphql"},
	} {
		var sent []string
		adapter := must(github.New(answeredBy(scm.Options{URL: site + "/acme/widgets", Secret: "token"}, func(w http.ResponseWriter, request *http.Request) {
			sent = append(sent, request.URL.String()+" "+request.Header.Get("Authorization"))
			if len(sent) == 1 {
				http.Redirect(w, request, "https://elsewhere.example.com/", http.StatusFound)
			} else {
				fmt.Fprint(w, "null")
			}
		})))(t)
		_, err := adapter.Reviews(t.Context(), forge.PullRequest{Number: 7}, forge.Protection{ResolvedThreads: true})
		failsWith(t, err, fault.Unavailable, "the answer is empty")
		expect(t, "the requests", sent, []string{
			want[0] + "/repos/acme/widgets/pulls/7/reviews?per_page=100 Bearer token", "https://elsewhere.example.com/ ", want[1] + " Bearer token",
		})
	}
}

func TestDetect(t *testing.T) {
	enterprise := githubtest.New(t, githubtest.Config{}).Options()
	expect(t, "an Enterprise Server", github.Detect(t.Context(), enterprise), true)
	for site, want := range map[string]bool{"https://github.com": true, "https://acme.ghe.com": true, "https://github.com.example.com": false} {
		expect(t, site, github.Detect(t.Context(), answeredBy(scm.Options{URL: site + "/acme/widgets"}, http.NotFound)), want)
	}
}
