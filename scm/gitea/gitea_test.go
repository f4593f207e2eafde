package gitea_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/gitea"
	"github.com/interlock-mq/interlock/scm/gitea/giteatest"
)

func TestMain(m *testing.M) {
	code := m.Run()
	giteatest.Stop()
	os.Exit(code)
}

func TestContract(t *testing.T) {
	forgetest.Run(t, func(t *testing.T) forgetest.Stage { return giteatest.NewStage(t) })
}

func TestDetect(t *testing.T) {
	options := giteatest.NewStage(t).Options()
	if !gitea.Detect(t.Context(), options) {
		t.Error("Gitea was not recognised")
	}
	if options.Secret = "wrong"; !gitea.Detect(t.Context(), options) {
		t.Error("Gitea was not recognised with a wrong token, which would pass for a plain remote")
	}
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	if options.URL = plain.URL + "/team/app"; gitea.Detect(t.Context(), options) {
		t.Error("a plain web server was taken for Gitea")
	}
}

func TestStatusChecksWithNoPatternRequireEveryStatus(t *testing.T) {
	stage := giteatest.NewStage(t)
	stage.Protect(forgetest.Target, forge.Protection{Checks: []forge.RequiredCheck{{}}})
	rules, err := stage.Connect(stage.Options()).Protection(t.Context(), forgetest.Target)
	if err != nil || len(rules.Checks) != 1 || rules.Checks[0].Name != "*" {
		t.Errorf("got the checks %v and the error %v, want the pattern *", rules.Checks, err)
	}
}
