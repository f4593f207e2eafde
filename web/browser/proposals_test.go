package browser_test

import (
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/gittest"
)

func TestAProposalWaitsInItsLaneAndShowsItsVerdict(t *testing.T) {
	s := newSite(t)
	s.remote.Branch("f/ugly", "main", gittest.Files{"ugly.txt": markup})
	s.remote.Branch("f/render", "main", gittest.Files{"scene.txt": "scene"})
	s.createQueue(client.PolicyInput{Checks: []client.CheckInput{outsideCI}, File: new(`proposals:
  branches: [f/*]
  checks:
  - {name: lint, command: '! cat ugly.txt', paths: [ugly.txt]}
  - {name: render, command: 'true', paths: [scene.txt], labels: [gpu]}`)})

	s.signIn("/queues/app/proposals", s.token)
	s.Sees("#proposals", "f/render", "Waiting", "the check lint failed")
	s.FitsAPhone()
	s.Click(`#proposals a[href$="ugly"]`)
	s.Sees("#output", markup)
	s.FitsAPhone()
	s.begin("Check again f/ugly")
	s.confirm("Its checks are asked for.")

	s.open("/runners")
	s.Sees("#lane-other", "f/render", "No runner suits it")
	s.open("/queues/app/proposals/f%2Frender")
	s.begin("Mark ready f/render")
	s.confirm("It is marked ready.")
	s.open("/runners")
	s.Sees("#lane-ready", "f/render")
}
