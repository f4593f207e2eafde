package compat

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/pipeline"
	"github.com/interlock-mq/interlock/domain/policy"
)

// nonsense is near no key and no choice, so a reader answers it with all that it knows.
const nonsense = "qqqqqqqqqqqqqqqqqqqqqqqq"

// A fileReader reads a kind of YAML file.
type fileReader func(file string) error

// offered returns the list that follows lead in the refusal of a file.
func (read fileReader) offered(file, lead string) []string {
	if refusal, ok := errors.AsType[*fault.Error](read(file)); ok {
		for _, sentence := range []string{refusal.Message, refusal.Hint} {
			if _, list, found := strings.Cut(sentence, lead); found {
				return strings.Split(list, ", ")
			}
		}
	}
	return nil
}

// list finds the keys and choices at one place of a file by asking the reader itself. Place is a file with %s there.
func (read fileReader) list(into Listing, name, place string) {
	into.Add(name, read.offered(fmt.Sprintf(place, nonsense), " is not one of: ")...)
	for suffix, value := range map[string]string{"": "{%s}", "[]": "[{%s}]"} {
		mapping := fmt.Sprintf(place, value)
		for _, key := range read.offered(fmt.Sprintf(mapping, nonsense+": 1"), "the keys here are ") {
			read.list(into, name+suffix+" "+key, fmt.Sprintf(mapping, key+": %s"))
		}
	}
}

func (read fileReader) record(kind string) string {
	listing := Listing{}
	read.list(listing, kind, "%s")
	return listing.String()
}

func TestBaselineOfPolicyAndPipelineFiles(t *testing.T) {
	policies := fileReader(func(file string) error {
		_, err := policy.Default().Amend(policy.Amendment{File: &file}, "admin")
		return err
	})
	pipelines := fileReader(func(file string) error {
		_, err := pipeline.Parse([]byte(file), nil)
		return err
	})
	leastPolicy, err := policy.Default().Amend(policy.Amendment{File: new("checks: [{name: test, command: make}, {name: ci, external: true}]")}, "admin")
	must(t, err)
	leastPipeline, err := pipeline.Parse([]byte("{dispatch: true, commands: make}"), nil)
	must(t, err)
	defaults := Listing{}
	listValues(t, defaults, "the least pipeline", leastPipeline)
	listValues(t, defaults, "the least policy", leastPolicy)
	Check(t, "baseline/files.txt", pipelines.record("pipeline")+policies.record("policy")+defaults.String(), JudgeListings)
}

// listValues lists each value in something's JSON, so that a default cannot change.
func listValues(t *testing.T, into Listing, name string, value any) {
	encoded, err := json.Marshal(value)
	must(t, err)
	var members map[string]json.RawMessage
	var elements []json.RawMessage
	if json.Unmarshal(encoded, &members) != nil && json.Unmarshal(encoded, &elements) != nil {
		into.Add(name, string(encoded))
	}
	for key, member := range members {
		listValues(t, into, name+" "+key, member)
	}
	for i, element := range elements {
		listValues(t, into, fmt.Sprintf("%s[%d]", name, i), element)
	}
}

func TestChangesToAKindOfFile(t *testing.T) {
	record := func(key, keyOfCheck string, modes ...string) string {
		mode := form.Scalar(func(written string) error {
			_, err := policy.ParseEnum(written, modes)
			return err
		})
		checks := form.List(new([]string), func(into *string) form.Reader {
			return func(node *yaml.Node) error { return form.Mapping(node, form.Key(keyOfCheck, form.Verbatim(into))) }
		})
		return fileReader(func(file string) error {
			return form.Read("example", file, form.Key(key, mode), form.Key("checks", checks))
		}).record("example")
	}
	for want, after := range map[string]string{
		"example mode is gone":          record("style", "name", "serial", "batch"),
		"example checks[] name is gone": record("mode", "title", "serial", "batch"),
		"example mode has lost: batch":  record("mode", "name", "serial"),
		"":                              record("mode", "name", "serial", "hybrid", "batch"),
	} {
		ExpectVerdict(t, JudgeListings, record("mode", "name", "serial", "batch"), after, want)
	}
}
