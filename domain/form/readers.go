package form

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// A Reader stores one YAML value. Its error is a clause, which Mapping puts after the line and the key.
type Reader func(*yaml.Node) error

// Field is a key that a mapping may have.
type Field struct {
	key  string
	read Reader
}

// Key makes a Field.
func Key(name string, read Reader) Field { return Field{name, read} }

// maxListLength also bounds what a file can multiply through aliases.
const maxListLength = 1000

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// Mapping reads keys and their values, and refuses a key that is not among fields.
func Mapping(node *yaml.Node, fields ...Field) error {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	if node.Kind != yaml.MappingNode {
		return at(node, "expected keys with values, such as %s: …", keys[0])
	}
	seen := map[string]bool{}
	for entry := range slices.Chunk(node.Content, 2) {
		key, value := entry[0], resolved(entry[1])
		i := slices.Index(keys, key.Value)
		switch {
		case i < 0:
			return unknownKey(key, keys)
		case seen[key.Value]:
			return at(key, "%s is set twice", key.Value)
		case isNull(value):
			return at(key, "%s has no value", key.Value).try("give it one, or remove the line to use the default")
		}
		seen[key.Value] = true
		if err := fields[i].read(value); err != nil {
			if _, located := errors.AsType[mistake](err); located {
				return err
			}
			found := at(key, "%s: %v", key.Value, err)
			if known, ok := errors.AsType[*fault.Error](err); ok {
				found.hint = known.Hint
			}
			return found
		}
	}
	return nil
}

func unknownKey(key *yaml.Node, keys []string) error {
	err := at(key, "unknown key %q", text.Clip(key.Value, 80))
	if key.Value == "<<" {
		return err.try("merge keys are not supported; repeat the keys, with an alias for each value")
	}
	if nearest, found := text.Nearest(key.Value, keys); found {
		return err.try("did you mean %s?", nearest)
	}
	return err.try("the keys here are %s", strings.Join(keys, ", "))
}

// Scalar passes on a single value as it was written.
func Scalar(store func(written string) error) Reader {
	return func(node *yaml.Node) error {
		if node.Kind != yaml.ScalarNode {
			return errors.New("expected a single value; quote it if it starts with [ or {")
		}
		// YAML takes the ! of "! grep …" for a tag and drops it, which would turn the check upside down.
		if node.Style&yaml.TaggedStyle != 0 || node.Tag == "!" {
			return errors.New("a value that starts with ! must be quoted")
		}
		if node.Style == 0 && node.LineComment != "" && endsInsideQuotes(node.Value) {
			return errors.New("YAML takes the rest of the line from # for a comment; quote the whole value, or put it on the next line after |")
		}
		return store(node.Value)
	}
}

// endsInsideQuotes reads quotes as a shell does.
func endsInsideQuotes(value string) bool {
	var open byte
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\' && open != '\'':
			i++
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
	}
	return open != 0
}

// List also takes a lone value for a list of one.
func List[T any](into *[]T, element func(*T) Reader) Reader {
	return func(node *yaml.Node) error {
		nodes := node.Content
		switch {
		case node.Kind == yaml.ScalarNode:
			nodes = []*yaml.Node{node}
		case node.Kind != yaml.SequenceNode:
			return errors.New("expected a list, with a dash before each entry")
		case len(nodes) > maxListLength:
			return fmt.Errorf("the list has %d entries, which is too many", len(nodes))
		}
		*into = make([]T, len(nodes))
		for i, entry := range nodes {
			if err := element(&(*into)[i])(resolved(entry)); err != nil {
				return err
			}
		}
		return nil
	}
}

// Verbatim reads text, without the space around it.
func Verbatim(into *string) Reader {
	return Scalar(func(written string) error {
		*into = strings.TrimSpace(written)
		return nil
	})
}

// Integer reads a whole number.
func Integer(into *int) Reader {
	return Scalar(func(written string) (err error) {
		if *into, err = strconv.Atoi(strings.TrimSpace(written)); err != nil {
			return fmt.Errorf("%q is not a whole number", text.Clip(written, 40))
		}
		return nil
	})
}

// Boolean reads true or false, also as yes and no, or on and off.
func Boolean(into *bool) Reader {
	return Scalar(func(written string) error {
		switch strings.ToLower(strings.TrimSpace(written)) {
		case "true", "yes", "on":
			*into = true
		case "false", "no", "off":
			*into = false
		default:
			return fmt.Errorf("%q is neither true nor false", text.Clip(written, 40))
		}
		return nil
	})
}
