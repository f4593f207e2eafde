package main

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// mentions is true if a piece of code in the page's sentences matches the pattern.
func (p manualPage) mentions(pattern string) bool {
	return slices.ContainsFunc(p.spans, regexp.MustCompile(pattern).MatchString)
}

func TestManualHasEveryCommand(t *testing.T) {
	page := readPage(t, "docs/cli.md")
	for _, cmd := range everyCommand(newRoot())[1:] {
		if name := strings.TrimPrefix(cmd.CommandPath(), "interlock "); !page.mentions(`^` + name + `( |$)`) {
			t.Errorf("%s lacks the command %s", page.path, name)
		}
	}
}

func TestManualHasEveryFlagOfServe(t *testing.T) {
	page := readPage(t, "docs/server.md")
	(&app{}).serveCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		if !page.mentions(`^--` + flag.Name + `( |$)`) {
			t.Errorf("%s lacks --%s", page.path, flag.Name)
		}
	})
}

// keyInSource finds the keys that a reader of files takes.
var keyInSource = regexp.MustCompile(`form\.Key\("(\w+)"`)

func TestManualHasEveryKeyOfAFile(t *testing.T) {
	for sources, reference := range map[string]string{"domain/policy/*.go": "docs/policy.md", "domain/pipeline/*.go": "docs/pipelines.md"} {
		files, err := fs.Glob(os.DirFS(projectRoot), sources)
		keys := keyInSource.FindAllStringSubmatch(strings.Join(mapped(files, func(file string) string { return readProjectFile(t, file) }), ""), -1)
		if err != nil || len(keys) == 0 {
			t.Errorf("found no keys in %s: %v", sources, err)
		}
		page := readPage(t, reference)
		for _, key := range keys {
			if !page.mentions(`^(\w+\.)?` + key[1] + `$`) {
				t.Errorf("%s lacks the key %s", reference, key[1])
			}
		}
	}
}

var flagInSentence = regexp.MustCompile(`(?:^|[ \[])--([a-z-]+)`)

// Sentences leave arguments out, so only the names in them can be checked.
func TestManualNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	commandWord := regexp.MustCompile(`^[a-z][a-z-]*$`)
	root := newRoot()
	for _, page := range readManual(t) {
		for _, span := range page.spans {
			words := strings.Fields(span)
			named := len(words) > 1 && words[0] == "interlock"
			if named {
				words = words[1:]
			}
			cmd, rest, _ := root.Find(words)
			if cmd == root && !named {
				continue
			}
			if cmd.HasSubCommands() && len(rest) > 0 && rest[0] != "help" && commandWord.MatchString(rest[0]) && !strings.Contains(span, "--") {
				t.Errorf("%s: `%s`: %s has no command %s", page.path, span, cmd.CommandPath(), rest[0])
			}
			for _, flag := range flagInSentence.FindAllStringSubmatch(span, -1) {
				if cmd.Flag(flag[1]) == nil && flag[1] != "help" {
					t.Errorf("%s: `%s`: %s has no flag --%s", page.path, span, cmd.CommandPath(), flag[1])
				}
			}
		}
	}
}
