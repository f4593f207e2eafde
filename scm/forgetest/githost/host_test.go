package githost_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/forgetest/githost"
)

func TestRulesDecideAndHearOfPushes(t *testing.T) {
	heard := make(chan string, 10)
	host := githost.New(t, githost.Rules{
		SignIn: func(_, password string) string { return map[string]string{"token": "author"}[password] },
		Refuse: func(push githost.Push) string { return map[bool]string{true: "no force pushes"}[push.Forced] },
		Pushed: func(push githost.Push) {
			heard <- fmt.Sprint(push.User, " ", push.Branch, " ", push.Old != "", push.New != "")
		},
	})
	origin := host.Create("team/app", "trunk")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { host.Serve(w, request) }))
	defer server.Close()
	address := strings.Replace(server.URL, "//", "//x:token@", 1) + "/team/app.git"

	clone := gittest.NewEmptyRemote(t, "trunk")
	clone.Git("fetch", address, "trunk:trunk")
	clone.Branch("topic", "trunk", gittest.Files{"a": "1\n"})
	clone.Git("push", address, "topic", "topic:trunk")
	clone.Git("push", address, ":topic")
	pusher := githost.Repository{Path: clone.Path}
	for refspec, want := range map[string]string{"+trunk": "no force pushes", "topic:refs/pull/1/head": "hidden ref"} {
		if _, err := pusher.Git("push", address, refspec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("pushing %s: got the error %v, want %q", refspec, err, want)
		}
	}
	if _, err := pusher.Git("ls-remote", strings.Replace(address, "token", "wrong", 1)); err == nil {
		t.Error("a wrong password was taken")
	}

	close(heard)
	var got []string
	for push := range heard {
		got = append(got, push)
	}
	slices.Sort(got)
	if want := []string{"author topic false true", "author topic true false", "author trunk true true"}; !slices.Equal(got, want) || origin.Branch("trunk") != clone.Ref("topic") {
		t.Errorf("heard of %q, want %q and the target moved", got, want)
	}
}
