package browser_test

import (
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

func TestAPipelineIsScheduledRunAndStopped(t *testing.T) {
	s := newSite(t)
	s.remote.Commit("main", gittest.Files{
		".interlock/broken.yml": "comands: make",
		".interlock/deploy.yml": `dispatch: true
schedule: {cron: 0 0 29 2 *, time_zone: Europe/Berlin}
inputs: [{name: words, required: true}, {name: to, choices: [test, live], default: test}]
commands: ['echo "$INTERLOCK_INPUT_WORDS to $INTERLOCK_INPUT_TO"', sleep 600]`,
	})
	s.createSerialQueue(outsideCI)

	s.signIn("/queues/app/pipelines", s.token)
	s.Sees("#pipelines", "Broken", "did you mean commands?", "Not enabled")
	s.begin("Enable the schedule of deploy")
	s.confirm("The schedule of deploy is enabled.")
	s.Sees("#pipelines", "enabled by admin")
	s.begin("Run deploy")
	s.Fill("dialog [name=words]", markup)
	s.Choose("dialog [name=to]", "live")
	s.Click("dialog [type=submit]")
	s.Sees("#output", markup+" to live")
	s.FitsAPhone()
	s.begin("Stop run 1")
	s.confirm("Run 1: Cancelled.")
	s.open("/queues/app/pipelines")
	s.Sees("#runs", "deploy 1", "dispatch by admin", "admin cancelled it")
	s.FitsAPhone()
}
