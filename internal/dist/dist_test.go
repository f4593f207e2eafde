package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryLinkedModuleHasAnAllowedLicence(t *testing.T) {
	modules, err := linkedModules(host)
	must(t, err)
	page, err := writeLicences(modules)
	must(t, err)
	if !bytes.Contains(page, []byte("\ngithub.com/spf13/cobra v")) {
		t.Error("cobra's licence is missing")
	}
}

func TestLicencesOfAModule(t *testing.T) {
	const mit, gpl = "Permission is hereby granted, free of charge,\nto any person obtaining a copy", "GNU GENERAL PUBLIC LICENSE\nVersion 3"
	for name, c := range map[string]struct {
		files         map[string]string
		want, refusal string
	}{
		"an allowed one":            {files: map[string]string{"LICENSE.md": mit}, want: "example v1: LICENSE.md (MIT)"},
		"with a notice":             {files: map[string]string{"LICENSE": mit, "NOTICE": "Made by others"}, want: "Made by others"},
		"one on what is not linked": {files: map[string]string{"LICENSE": mit, "tools/COPYING": gpl}, want: "(MIT)"},
		"one above what is linked":  {files: map[string]string{"LICENSE": mit, "a/COPYING": gpl}, refusal: "a/COPYING is not a licence known"},
		"the GPL":                   {files: map[string]string{"COPYING": gpl}, refusal: "COPYING is not a licence known"},
		"only a notice":             {files: map[string]string{"NOTICE": mit}, refusal: "example v1 has no licence"},
	} {
		root := t.TempDir()
		c.files["a/linked/license_key.go"] = "package linked"
		for path, text := range c.files {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o755))
			must(t, os.WriteFile(filepath.Join(root, path), []byte(text), 0o644))
		}
		page, err := writeLicences([]component{{"example v1", root, []string{filepath.Join(root, "a", "linked")}}})
		if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got the error %v, want %q", name, err, c.refusal)
		}
		if !bytes.Contains(page, []byte(c.want)) {
			t.Errorf("%s: %q is missing from:\n%s", name, c.want, page)
		}
	}
}

func TestNoticeNamesEveryVendoredFile(t *testing.T) {
	notice, err := os.ReadFile("../../NOTICE")
	must(t, err)
	vendored, err := os.ReadDir("../../web/dashboard/vendor")
	must(t, err)
	for _, entry := range vendored {
		if !bytes.Contains(notice, []byte(entry.Name())) {
			t.Errorf("NOTICE does not name %s", entry.Name())
		}
	}
}

func TestAnArchiveDoesNotDependOnOrderOrTimeZone(t *testing.T) {
	files, date := []file{{name: "b", content: []byte("one")}, {name: "a", executable: true}}, time.Unix(1_700_000_000, 0)
	first, err := pack("top", files, date.UTC())
	must(t, err)
	slices.Reverse(files)
	second, err := pack("top", files, date.In(time.FixedZone("east", 3600)))
	must(t, err)
	if !bytes.Equal(first, second) {
		t.Error("the two archives differ")
	}
}

func TestBadInputIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ version, platform, date, want string }{
		{"", "linux/amd64", "", "set VERSION"},
		{"../v1", "linux/amd64", "", "set VERSION"},
		{"v1 -X a=b", "linux/amd64", "", "set VERSION"},
		{"v1", "linux", "", "linux/amd64 linux/arm64"},
		{"v1", "linux/amd64", "today", "SOURCE_DATE_EPOCH"},
	} {
		t.Setenv("SOURCE_DATE_EPOCH", c.date)
		if err := run(c.version, []string{c.platform}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	if _, err := os.Stat(outputDir); err == nil {
		t.Errorf("%s was made", outputDir)
	}
}
