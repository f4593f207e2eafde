// Command dist writes the archives of a release, and their checksums, to dist/. `make dist` runs it in the module's root.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	outputDir    = "dist"
	checksumFile = "SHA256SUMS"
)

// versionSyntax keeps a version fit for a file's name and for the linker's flags.
var versionSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+-]*$`)

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "what `interlock version` is to print")
	flag.Parse()
	if err := run(*version, flag.Args()); err != nil {
		log.Fatal("dist: ", err)
	}
}

func run(version string, platformNames []string) error {
	if !versionSyntax.MatchString(version) {
		return fmt.Errorf("%q is not a version: set VERSION to one such as v1.2.3", version)
	}
	targets, err := parsePlatforms(platformNames)
	if err != nil {
		return err
	}
	date, err := sourceDate()
	if err != nil {
		return err
	}
	if err := clearOutput(); err != nil {
		return err
	}
	completions, err := completionFiles()
	if err != nil {
		return err
	}
	var checksums strings.Builder
	for _, target := range targets {
		folder := fmt.Sprintf("interlock_%s_%s_%s", version, target.os, target.arch)
		name := folder + ".tar.gz"
		log.Print(filepath.Join(outputDir, name))
		files, err := contents(target, version)
		if err != nil {
			return err
		}
		archive, err := pack(folder, append(files, completions...), date)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(outputDir, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join(outputDir, checksumFile), []byte(checksums.String()), 0o644)
}

// sourceDate is the date of every file in an archive. The Makefile gives the commit's, so that a build can be repeated.
func sourceDate() (time.Time, error) {
	written := os.Getenv("SOURCE_DATE_EPOCH")
	if written == "" {
		return time.Now().Truncate(time.Second), nil
	}
	seconds, err := strconv.ParseInt(written, 10, 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("SOURCE_DATE_EPOCH is %q, which is not a number of seconds", written)
	}
	return time.Unix(seconds, 0), nil
}

// clearOutput removes what an earlier run wrote, so that the checksums cover every archive in the folder.
func clearOutput() error {
	earlier, _ := filepath.Glob(filepath.Join(outputDir, "interlock_*.tar.gz")) // The pattern is well formed.
	for _, path := range append(earlier, filepath.Join(outputDir, checksumFile)) {
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return os.MkdirAll(outputDir, 0o755)
}
