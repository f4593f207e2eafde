package main

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2"
	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/pipeline"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/graph/generated"
	"github.com/interlock-mq/interlock/sim"
)

func TestManualExamplesAreAccepted(t *testing.T) {
	makefile := readProjectFile(t, "Makefile")
	for _, page := range readManual(t) {
		for _, example := range page.examples {
			if err := example.check(makefile); err != nil {
				t.Errorf("%s: %v, in:\n%s", page.path, err, example.code)
			}
		}
	}
}

func TestManualCannotHaveAWrongExample(t *testing.T) {
	for markdown, want := range map[string]string{
		"    interlock queue ad app x":                               "unknown command",
		"```sh\ninterlock queue\n```":                                "missing COMMAND",
		"```sh\nid=$(bin/interlock queue add app)\n```":              "missing CHANGE",
		"```sh\nsudo interlock serve --runner 2\n```":                "unknown flag",
		"```sh\nmake everything\n```":                                "no target",
		"```console\n$ interlock queue add app x --priority 1\n```":  "not one of",
		"```console\noutput of nothing\n```":                         "before any command",
		"```graphql\n{ queue(name: \"app\") { colour } }\n```":       "colour",
		"```yaml policy.yaml\nslot: 4\n```":                          "slot",
		"```yaml .interlock/deploy.yml\non: push\ncommands: ls\n```": "push",
		"```yaml .gitlab-ci.yml\nscript: [a\n```":                    "expected",
		"```json workloads.json\n{\"team\": {}}\n```":                "changes",
		"```text\ninterlock queue list\n```":                         "a command",
		"```yaml\nslots: 4\n```":                                     "nothing checks",
		"```python\npass\n```":                                       "nothing checks",
		"```\nls\n```":                                               "nothing checks",
	} {
		if err := parsePage("", markdown).examples[0].check("build:\n"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", markdown, err, want)
		}
	}
}

// check gives the example to the parser that would get it from a user.
func (e example) check(makefile string) error {
	switch {
	case e.language == "sh":
		return checkScript(e.code, makefile)
	case e.language == "console":
		steps, err := readTranscript(e.code)
		return errors.Join(append(mapped(steps, func(s step) error { return checkScript(s.command, makefile) }), err)...)
	case e.language == "graphql":
		if _, mistakes := gqlparser.LoadQueryWithRules(generated.NewExecutableSchema(generated.Config{}).Schema(), e.code, nil); len(mistakes) > 0 {
			return mistakes
		}
		return nil
	case e.file == "policy.yaml":
		// An example need not have a check, as a whole policy must.
		_, err := policy.Default().Amend(policy.Amendment{File: &e.code, Checks: []policy.Check{{Name: "other", Command: "true"}}}, "admin")
		return err
	case e.isPipeline():
		if problem := pipeline.ReadAll([]repo.File{{Path: e.file, Size: len(e.code), Content: []byte(e.code)}}, repository.Triggers())[0].Problem; problem != "" {
			return errors.New(problem)
		}
		return nil
	case e.file == "workloads.json":
		_, err := sim.ParseWorkloads([]byte(e.code))
		return err
	case path.Base(path.Dir(e.file)) == "workflows" || e.file == ".gitlab-ci.yml":
		// Only a forge could say more of its own files.
		return yaml.Unmarshal([]byte(e.code), new(yaml.Node))
	case e.language == "text":
		if commandInText.MatchString(e.code) {
			return errors.New("text is for diagrams and layouts, and this has a command")
		}
		return nil
	}
	return fmt.Errorf("nothing checks an example of the kind %q", joined(" ", e.language, e.file))
}

var commandInText = regexp.MustCompile(`(?m)^\s*(\$ |(bin/)?interlock )`)

func (e example) isPipeline() bool { return path.Dir(e.file) == ".interlock" }

func checkScript(script, makefile string) error {
	lines, err := commandLines(script)
	for _, line := range lines {
		if args, ok := interlockArguments(line); ok {
			_, refusal := rehearse(args)
			err = errors.Join(err, refusal)
		} else if len(line) > 1 && line[0] == "make" && !strings.Contains("\n"+makefile, "\n"+line[1]+":") {
			err = errors.Join(err, fmt.Errorf("the Makefile has no target %s", line[1]))
		}
	}
	return err
}
