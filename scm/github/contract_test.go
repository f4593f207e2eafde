package github_test

import (
	"testing"

	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/github/githubtest"
)

func TestContract(t *testing.T) {
	for name, config := range map[string]githubtest.Config{"AppWithRulesets": {}, "TokenWithClassicProtection": {Token: true, Classic: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forgetest.Run(t, func(t *testing.T) forgetest.Stage { return githubtest.New(t, config) })
		})
	}
}
