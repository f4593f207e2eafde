package compat

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"testing"
)

// What has been applied to users' databases, or stands for their data, may be added to and never changed.
func TestBaselineOfMigrationsAndRecordedData(t *testing.T) {
	root, files := os.DirFS("../.."), Listing{}
	for _, pattern := range []string{
		"migrations/*.sql", "projections/testdata/logs/*.jsonl*", "eventstore/archive/testdata/*.jsonl", "audit/testdata/*", "server/backup/testdata/*.zip",
	} {
		paths, _ := fs.Glob(root, pattern)
		if len(paths) == 0 {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			content, err := fs.ReadFile(root, path)
			must(t, err)
			files.Add(path, fmt.Sprintf("the content %.8x", sha256.Sum256(content)))
		}
	}
	Check(t, "baseline/stored.txt", files.String(), JudgeListings)
}
