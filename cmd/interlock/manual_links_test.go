package main

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestManualLinksResolve(t *testing.T) {
	pages := readManual(t)
	for _, page := range pages {
		for _, link := range page.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := page.path
			if file != "" {
				target = path.Join(path.Dir(page.path), file)
			}
			if _, err := os.Stat(path.Join(projectRoot, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.path, link)
			} else if anchor != "" && !slices.Contains(pages[target].anchors, anchor) {
				t.Errorf("%s links to %s, and there is no such heading", page.path, link)
			}
		}
		if page.path != "README.md" && !slices.Contains(pages["README.md"].links, page.path) {
			t.Errorf("README.md does not list %s", page.path)
		}
	}
}
