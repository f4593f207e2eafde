package pipeline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/work"
)

const (
	maxValueBytes  = 1000
	maxChoiceBytes = 100
)

// Input is a value that a dispatch may give.
type Input struct {
	// Name is, in capitals, the end of its variable's name.
	Name string `json:"name"`
	// Description says what it is for.
	Description string `json:"description,omitempty"`
	// Default stands when no value is given.
	Default string `json:"default,omitempty"`
	// Required is true when a dispatch must leave it with a value.
	Required bool `json:"required,omitempty"`
	// Choices are the only values that it may have.
	Choices []string `json:"choices,omitempty"`
}

var inputName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,62}$`)

// inputReader also takes a bare name.
func inputReader(input *Input) form.Reader {
	return func(node *yaml.Node) error {
		if node.Kind == yaml.ScalarNode {
			return form.Verbatim(&input.Name)(node)
		}
		return form.Mapping(node,
			form.Key("name", form.Verbatim(&input.Name)),
			form.Key("description", form.Verbatim(&input.Description)),
			form.Key("default", form.Verbatim(&input.Default)),
			form.Key("required", form.Boolean(&input.Required)),
			form.Key("choices", form.List(&input.Choices, form.Verbatim)),
		)
	}
}

func (i Input) isNamed(name string) bool { return strings.EqualFold(i.Name, name) }

func checkInputs(inputs []Input) error {
	for i, input := range inputs {
		switch {
		case !inputName.MatchString(input.Name):
			return invalid("%q cannot be the name of an input", text.Clip(input.Name, 80)).Try("use letters, digits and underscores, as a variable's name has")
		case slices.ContainsFunc(inputs[:i], func(earlier Input) bool { return earlier.isNamed(input.Name) }):
			return invalid("two inputs are named %s", input.Name)
		case len(input.Choices) > maxEntries || slices.ContainsFunc(input.Choices, func(choice string) bool { return len(choice) > maxChoiceBytes }):
			return invalid("the input %s may have %d choices, of %d bytes each", input.Name, maxEntries, maxChoiceBytes)
		}
		if err := cmp.Or(text.CheckProse("the description of the input "+input.Name, input.Description, maxValueBytes), input.check(input.Default)); err != nil {
			return err
		}
	}
	return nil
}

func (i Input) check(value string) error {
	if value != "" && len(i.Choices) > 0 && !slices.Contains(i.Choices, value) {
		return invalid("the input %s cannot be %q", i.Name, text.Clip(value, 80)).Try("its choices are %s", text.List(i.Choices, maxEntries))
	}
	return text.CheckProse("the input "+i.Name, value, maxValueBytes)
}

// Defaults are the inputs of a run that nobody dispatched.
func (d Definition) Defaults() (values []work.Value) {
	for _, input := range d.Inputs {
		values = append(values, work.Value{Name: input.Name, Value: input.Default})
	}
	return values
}

// Fill checks the values that a dispatch gives, and adds the defaults.
func (d Definition) Fill(given []work.Value) ([]work.Value, error) {
	values, seen := d.Defaults(), map[int]bool{}
	for _, value := range given {
		i := slices.IndexFunc(d.Inputs, func(input Input) bool { return input.isNamed(value.Name) })
		switch {
		case i < 0:
			return nil, d.noSuchInput(value.Name)
		case seen[i]:
			return nil, invalid("the input %s is given twice", d.Inputs[i].Name)
		}
		if err := d.Inputs[i].check(value.Value); err != nil {
			return nil, err
		}
		values[i].Value, seen[i] = value.Value, true
	}
	for i, input := range d.Inputs {
		if input.Required && values[i].Value == "" {
			return nil, invalid("the input %s is required", input.Name).Try("give it with --input %s=VALUE", input.Name)
		}
	}
	return values, nil
}

func (d Definition) noSuchInput(name string) error {
	err := invalid("the pipeline has no input named %q", text.Clip(name, 80))
	if len(d.Inputs) == 0 {
		return err.Try("it takes none")
	}
	names := make([]string, len(d.Inputs))
	for i, input := range d.Inputs {
		names[i] = input.Name
	}
	return err.Try("it takes %s", text.List(names, maxEntries))
}
