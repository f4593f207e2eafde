package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/work"
)

const (
	defaultTimeout = policy.Duration(time.Hour)
	maxTimeout     = policy.Duration(24 * time.Hour)
	// maxEntries bounds each list, and with maxCommandBytes what a file can multiply through aliases.
	maxEntries      = 20
	maxPatternBytes = 200
	maxCommandBytes = MaxFileBytes
)

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.InvalidArgument, format, args...)
}

// Parse reads a pipeline's file, however it was saved. Events are the names that it may listen for.
func Parse(saved []byte, events []string) (Definition, error) {
	file, err := form.Decode("pipeline", saved)
	if err != nil {
		return Definition{}, err
	}
	d := Definition{Timeout: defaultTimeout}
	err = form.Read("pipeline", file,
		form.Key("on", form.List(&d.On, func(into *string) form.Reader { return eventName(into, events) })),
		form.Key("branches", form.List(&d.Branches, refPattern(repo.BranchPrefix))),
		form.Key("tags", form.List(&d.Tags, refPattern(repo.TagPrefix))),
		form.Key("schedule", scheduleReader(&d.Schedule)),
		form.Key("dispatch", form.Boolean(&d.Dispatch)),
		form.Key("inputs", form.List(&d.Inputs, inputReader)),
		form.Key("commands", form.List(&d.Commands, form.Verbatim)),
		form.Key("labels", form.List(&d.Labels, form.Verbatim)),
		form.Key("timeout", policy.TimeLimit(&d.Timeout)),
	)
	if err != nil {
		return Definition{}, err
	}
	if d.On == nil && d.Schedule == nil && !d.Dispatch {
		d.On = []string{DefaultEvent}
	}
	return d, cmp.Or(d.checkSizes(), d.checkSources(), checkInputs(d.Inputs), work.CheckLabels(d.Labels))
}

func eventName(into *string, events []string) form.Reader {
	return form.Scalar(func(written string) error {
		if *into = strings.TrimSpace(written); strings.Contains(*into, ",") {
			return errors.New("each event needs an entry of its own, as in [commit.created, tag]")
		}
		err := event.CheckPattern(*into, events)
		if unknown, ok := errors.AsType[*fault.Error](err); ok {
			return invalid("no event that can start a pipeline is named %q", text.Clip(*into, 80)).Try("%s", unknown.Hint)
		}
		return err
	})
}

// refPattern also takes a full ref name.
func refPattern(prefix string) func(*string) form.Reader {
	return func(into *string) form.Reader {
		return form.Scalar(func(written string) error {
			*into = strings.TrimPrefix(strings.TrimSpace(written), prefix)
			switch {
			case strings.Contains(*into, " "):
				return errors.New("each pattern needs an entry of its own, as in [main, release/*], and {a,b} takes no spaces")
			case strings.HasPrefix(*into, "!"):
				return errors.New("a pattern cannot exclude; name what is wanted")
			case *into == "" || !doublestar.ValidatePattern(*into):
				return fmt.Errorf("%q is not a pattern", text.Clip(*into, 80))
			}
			return text.CheckLine("a pattern", *into, maxPatternBytes)
		})
	}
}

func (d Definition) checkSizes() error {
	if len(d.Commands) == 0 || slices.Contains(d.Commands, "") {
		return invalid("the pipeline has no commands, or an empty one").Try("add a line such as: commands: make deploy")
	}
	if max(len(d.On), len(d.Branches), len(d.Tags), len(d.Inputs), len(d.Commands)) > maxEntries {
		return invalid("a list of the pipeline has more than %d entries", maxEntries)
	}
	if d.Timeout < 0 || d.Timeout > maxTimeout {
		return invalid("the timeout is %s, and must be more than 0 and at most %s", d.Timeout, maxTimeout)
	}
	return text.CheckProse("the text of the commands", strings.Join(d.Commands, "\n"), maxCommandBytes)
}

// checkSources refuses what would silently do nothing.
func (d Definition) checkSources() error {
	listens := func(nouns ...string) bool {
		return slices.ContainsFunc(d.On, func(pattern string) bool {
			noun, _, _ := strings.Cut(pattern, ".")
			return slices.Contains(nouns, noun)
		})
	}
	switch {
	case len(d.On) == 0 && d.Schedule == nil && !d.Dispatch:
		return invalid("on is empty, and nothing else starts the pipeline").Try("name an event, or add a schedule or dispatch: true")
	case len(d.Branches) > 0 && !listens("commit", "branch"):
		return invalid("branches is set, but on names no event of a commit or a branch")
	case len(d.Tags) > 0 && !listens("tag"):
		return invalid("tags is set, but on names no event of a tag").Try("add: on: tag.created")
	case len(d.Inputs) > 0 && !d.Dispatch:
		return invalid("the pipeline has inputs, but cannot be dispatched").Try("add: dispatch: true")
	}
	return nil
}
