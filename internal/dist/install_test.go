//go:build install

package main

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

func checkout(t *testing.T) string {
	t.Helper()
	root, err := filepath.Abs("../..")
	must(t, err)
	return root
}

// archives returns those in dist/ whose names end with suffix.
func archives(t *testing.T, suffix string) []string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(checkout(t), outputDir, "interlock_*"+suffix+".tar.gz"))
	if err != nil || len(found) == 0 {
		t.Fatalf("%s has no interlock_*%s.tar.gz: run make dist", outputDir, suffix)
	}
	return found
}

// unpack verifies an archive as docs/install.md says to, unpacks it at home, and returns its folder.
func (u user) unpack(archive string) string {
	u.t.Helper()
	name := filepath.Base(archive)
	u.download(archive)
	u.download(filepath.Join(filepath.Dir(archive), checksumFile))
	verify := "sha256sum"
	if host.os == "darwin" {
		verify = "shasum -a 256"
	}
	if got := u.sh(verify + " --check --ignore-missing " + checksumFile); got != name+": OK" {
		u.t.Fatalf("the checksums say: %s", got)
	}
	u.sh(`tar -xzf "$1"`, name)
	return filepath.Join(u.home, strings.TrimSuffix(name, ".tar.gz"))
}

func TestInstallEveryArchiveIsWhole(t *testing.T) {
	for _, archive := range archives(t, "") {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			folder := ordinaryUser(t).unpack(archive)
			parts := strings.Split(filepath.Base(folder), "_")
			target := platform{parts[2], parts[3]}
			wanted := []string{"LICENSE", "NOTICE", "README.md", "docs/install.md", "completions/interlock.bash", "completions/interlock.fish", "completions/_interlock"}
			if target.os == "linux" {
				wanted = append(wanted, "interlock.service")
				checkIsStatic(t, filepath.Join(folder, "interlock"))
			}
			for _, name := range wanted {
				if info, err := os.Stat(filepath.Join(folder, name)); err != nil || info.Size() == 0 {
					t.Errorf("%s is missing or empty", name)
				}
			}
			checkBuild(t, folder, target)
		})
	}
}

func checkIsStatic(t *testing.T, path string) {
	t.Helper()
	binary, err := elf.Open(path)
	must(t, err)
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the binary needs a dynamic loader")
	}
	must(t, binary.Close())
}

// checkBuild holds an archive to what its binary says of itself.
func checkBuild(t *testing.T, folder string, target platform) {
	t.Helper()
	built, err := buildinfo.ReadFile(filepath.Join(folder, "interlock"))
	must(t, err)
	for key, value := range map[string]string{"GOOS": target.os, "GOARCH": target.arch, "CGO_ENABLED": "0", "-trimpath": "true"} {
		if !slices.Contains(built.Settings, debug.BuildSetting{Key: key, Value: value}) {
			t.Errorf("the binary was not built with %s=%s", key, value)
		}
	}
	licences, err := os.ReadFile(filepath.Join(folder, "THIRD_PARTY_LICENSES"))
	must(t, err)
	titles := []string{built.GoVersion + ": LICENSE", "preact.LICENSE", "htm.LICENSE"}
	for _, module := range built.Deps {
		titles = append(titles, "\n"+module.Path+" "+module.Version+": ")
	}
	for _, title := range titles {
		if !strings.Contains(string(licences), title) {
			t.Errorf("THIRD_PARTY_LICENSES lacks %q", title)
		}
	}
}

func TestInstallFromTheArchiveAsAnOrdinaryUser(t *testing.T) {
	u := ordinaryUser(t)
	if id := u.sh("id -u"); id == "0" {
		t.Fatal("the ordinary user is root")
	}
	folder := u.unpack(archives(t, "_"+host.os+"_"+host.arch)[0])
	u.sh(`mkdir bin && install "$1/interlock" bin/`, folder)

	server := u.serve()
	u.checkVersion(strings.Split(filepath.Base(folder), "_")[1])
	u.landAChange()
	for line, want := range map[string]string{"interlock queue sho": "show", "interlock queue show ": "app"} {
		if got := u.complete(filepath.Join(folder, "completions", "interlock.bash"), line); got != want {
			t.Errorf("bash completes %q with %q, want %q", line, got, want)
		}
	}
	server.stop()
}

func TestInstallWithGoFromAFreshClone(t *testing.T) {
	const tag = "v1.999.0"
	u := thisUser(t)
	clone := filepath.Join(u.home, "clone")
	u.sh(`git clone --quiet "file://$1" "$2" && git -C "$2" tag "$3"`, checkout(t), clone, tag)

	// The user's own Go settings and caches apply, unless they turn the stamping of versions off.
	install := u.command("go", "install", "-buildvcs=auto", "./cmd/interlock")
	install.Dir, install.Env = clone, append(os.Environ(), "GOBIN="+filepath.Join(u.home, "bin"))
	u.output(install)
	must(t, os.RemoveAll(clone))

	server := u.serve()
	u.checkVersion(tag)
	u.landAChange()
	server.stop()
}
