package queue

import (
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
)

func TestASentenceKeepsTheSpellingOfANameThatStartsIt(t *testing.T) {
	settings := Settings{Remote: repo.Remote{Target: "main"}}
	for clause, want := range map[string]string{
		"bbb62d9838 is the first bad commit":   "bbb62d9838 is the first bad commit.",
		"main already has all that it changes": "main already has all that it changes.",
		"a check failed":                       "A check failed.",
	} {
		if got := settings.sentenceOf(clause); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
