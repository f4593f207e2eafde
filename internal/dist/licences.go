package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const licencesIntroduction = `Interlock's binary holds the following software, unmodified, each under its own
licence. The source of a Go module, which the Mozilla Public License entitles
you to where it applies, is at the address that is its name, and is what
"go mod download NAME@VERSION" fetches.
`

// allowedLicences knows, by one of its sentences, each licence that a program under Apache-2.0 may link.
var allowedLicences = map[string]string{
	"Apache-2.0": "apache license version 2 0",
	"BSD":        "redistribution and use in source and binary forms with or without modification are permitted",
	"ISC":        "distribute this software for any purpose with or without fee is hereby granted",
	"MIT":        "permission is hereby granted free of charge to any person obtaining a copy",
	"MPL-2.0":    "mozilla public license version 2 0",
}

var (
	licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying)([-_][\w.-]+|\.md|\.txt)?$|\.LICENSE$`)
	noticeFile  = regexp.MustCompile(`(?i)^(notice|patents)(\.md|\.txt)?$`)
	punctuation = regexp.MustCompile(`[^a-z0-9]+`)
)

// A component is someone else's software in the binary.
type component struct {
	name, root string
	// folders are those beneath root that the binary draws on. A licence in one of them, or above it, applies.
	folders []string
}

func thirdPartyLicences(target platform) ([]byte, error) {
	standard, err := standardLibrary()
	if err != nil {
		return nil, err
	}
	modules, err := linkedModules(target)
	if err != nil {
		return nil, err
	}
	vendored := component{name: "The dashboard's libraries", root: filepath.FromSlash("web/dashboard/vendor")}
	return writeLicences(append([]component{standard, vendored}, modules...))
}

func standardLibrary() (component, error) {
	output, err := host.goCommand("env", "GOVERSION", "GOROOT")
	if err != nil {
		return component{}, err
	}
	version, root, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	// Homebrew moves the licence up a folder.
	if _, err := os.Stat(filepath.Join(root, "LICENSE")); err != nil {
		root = filepath.Dir(root)
	}
	return component{name: "Go's standard library " + version, root: root}, nil
}

func linkedModules(target platform) ([]component, error) {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}"
	output, err := target.goCommand("list", "-deps", "-buildvcs=false", "-f", format, program)
	if err != nil {
		return nil, err
	}
	modules := map[string]component{}
	for line := range strings.Lines(string(output)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		name, root, folder := fields[0], fields[1], fields[2]
		modules[name] = component{name, root, append(modules[name].folders, folder)}
	}
	return slices.SortedFunc(maps.Values(modules), func(a, b component) int { return strings.Compare(a.name, b.name) }), nil
}

// writeLicences refuses a component that has no licence, or one that is not among allowedLicences.
func writeLicences(components []component) ([]byte, error) {
	page := bytes.NewBufferString(licencesIntroduction)
	var problems []error
	for _, c := range components {
		paths, err := c.legalFiles()
		if err != nil {
			return nil, err
		}
		licensed := false
		for _, path := range paths {
			text, err := os.ReadFile(filepath.Join(c.root, path))
			if err != nil {
				return nil, err
			}
			title := filepath.ToSlash(path)
			if licenceFile.MatchString(filepath.Base(path)) {
				kinds := recognise(string(text))
				if len(kinds) == 0 {
					problems = append(problems, fmt.Errorf("%s: %s is not a licence known to suit Apache-2.0", c.name, path))
				}
				licensed, title = true, title+" ("+strings.Join(kinds, ", ")+")"
			}
			fmt.Fprintf(page, "\n%[1]s\n%[2]s: %[3]s\n%[1]s\n\n%[4]s\n", strings.Repeat("=", 80), c.name, title, bytes.Trim(text, "\r\n"))
		}
		if !licensed {
			problems = append(problems, fmt.Errorf("%s has no licence in %s", c.name, c.root))
		}
	}
	return page.Bytes(), errors.Join(problems...)
}

// legalFiles lists the licences and notices that apply, relative to the root.
func (c component) legalFiles() ([]string, error) {
	folders := map[string]bool{".": true}
	for _, folder := range c.folders {
		relative, err := filepath.Rel(c.root, folder)
		if err != nil {
			return nil, err
		}
		for ; !folders[relative]; relative = filepath.Dir(relative) {
			folders[relative] = true
		}
	}
	var paths []string
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		entries, err := os.ReadDir(filepath.Join(c.root, folder))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name := entry.Name()
			if !entry.IsDir() && filepath.Ext(name) != ".go" && (licenceFile.MatchString(name) || noticeFile.MatchString(name)) {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	return paths, nil
}

func recognise(text string) (kinds []string) {
	words := punctuation.ReplaceAllString(strings.ToLower(text), " ")
	for _, kind := range slices.Sorted(maps.Keys(allowedLicences)) {
		if strings.Contains(words, allowedLicences[kind]) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
