package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

const program = "github.com/interlock-mq/interlock/cmd/interlock"

// contents is all that a platform's archive holds, apart from the completions.
func contents(target platform, version string) ([]file, error) {
	licences, err := thirdPartyLicences(target)
	if err != nil {
		return nil, err
	}
	binary, err := build(target, version)
	if err != nil {
		return nil, err
	}
	files := []file{{name: "interlock", content: binary, executable: true}, {name: "THIRD_PARTY_LICENSES", content: licences}}
	sources := []string{"README.md", "LICENSE", "NOTICE", "docs"}
	if target.os == "linux" {
		sources = append(sources, "packaging/interlock.service")
	}
	for _, source := range sources {
		copied, err := readTree(source)
		if err != nil {
			return nil, err
		}
		files = append(files, copied...)
	}
	return files, nil
}

func build(target platform, version string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "interlock-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // What is left in a temporary folder does no harm.
	binary := filepath.Join(scratch, "interlock")
	if _, err := target.goCommand("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -X main.linkedVersion="+version, "-o", binary, program); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

// readTree reads a file, or all that is in a folder, for the top of an archive. It leaves out hidden files.
func readTree(source string) (files []file, err error) {
	parent := os.DirFS(path.Dir(source))
	err = fs.WalkDir(parent, path.Base(source), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name()[0] == '.' {
			return err
		}
		content, err := fs.ReadFile(parent, name)
		files = append(files, file{name: name, content: content})
		return err
	})
	return files, err
}

// completionFiles are named as each shell looks for them.
func completionFiles() ([]file, error) {
	var files []file
	for shell, name := range map[string]string{"bash": "interlock.bash", "fish": "interlock.fish", "zsh": "_interlock"} {
		script, err := host.goCommand("run", "-trimpath", program, "completion", shell)
		if err != nil {
			return nil, fmt.Errorf("write the completions for %s: %w", shell, err)
		}
		files = append(files, file{name: "completions/" + name, content: script})
	}
	return files, nil
}
