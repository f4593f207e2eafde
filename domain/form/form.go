// Package form reads the YAML files that people write. The library's own decoding is not used, because its errors
// speak of Go types and cannot suggest the key that was meant.
package form

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/interlock-mq/interlock/domain/fault"
)

// mistake is what is wrong on one line of a file.
type mistake struct {
	line          int
	message, hint string
}

func (m mistake) Error() string { return m.message }

func at(node *yaml.Node, format string, args ...any) mistake {
	return mistake{line: node.Line, message: fmt.Sprintf(format, args...)}
}

func (m mistake) try(format string, args ...any) mistake {
	m.hint = fmt.Sprintf(format, args...)
	return m
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.InvalidArgument, format, args...)
}

// Decode returns a file's text, whether it was saved as UTF-8 or UTF-16, with or without a BOM. Errors call the file
// by its kind, such as "policy".
func Decode(kind string, saved []byte) (string, error) {
	var fallback transform.Transformer = transform.Nop
	switch {
	case len(saved) > 1 && saved[0] != 0 && saved[1] == 0:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case len(saved) > 1 && saved[0] == 0 && saved[1] != 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(fallback), saved)
	if err != nil {
		return "", invalid("the %s cannot be read as text: %v", kind, err)
	}
	for number, line := range bytes.Split(decoded, []byte("\n")) {
		// A comment's words mean nothing, so an accent from an old code page does no harm there.
		if !utf8.Valid(line) && !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			return "", invalid("line %d of the %s is not UTF-8", number+1, kind).Try("save the file as UTF-8")
		}
	}
	return string(bytes.ToValidUTF8(decoded, []byte("?"))), nil
}

// Read reads a file that is one mapping, or nothing but comments.
func Read(kind, file string, fields ...Field) error {
	root, err := soleDocument(kind, strings.TrimPrefix(file, "\ufeff"))
	if err == nil && root != nil {
		err = Mapping(root, fields...)
	}
	if found, ok := errors.AsType[mistake](err); ok {
		return invalid("line %d of the %s: %s", found.line, kind, found.message).Try("%s", found.hint)
	}
	return err
}

func soleDocument(kind, file string) (*yaml.Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(file))
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, syntaxError(kind, err).Try("indent with plain spaces, and quote values that start with * or hold a colon and a space")
		}
		if len(document.Content) == 0 || isNull(document.Content[0]) {
			continue
		}
		if root != nil {
			return nil, at(document.Content[0], "a second YAML document starts here, and a %s is one", kind)
		}
		root = document.Content[0]
	}
}

func syntaxError(kind string, err error) *fault.Error {
	if located, ok := errors.AsType[*yaml.LoadError](err); ok && located.Mark.Line > 0 {
		return invalid("line %d of the %s is not valid YAML: %s", located.Mark.Line, kind, located.Message)
	}
	return invalid("the %s is not valid YAML: %s", kind, strings.Join(strings.Fields(err.Error()), " "))
}
