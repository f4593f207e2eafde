package git

import (
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

// Code owners are found by these paths, so a change must not be able to hide one.
func TestOwnPathsHaveBothEndsOfARenameAndEveryMergeBase(t *testing.T) {
	f := setup(t)
	f.Commit("trunk", gittest.Files{"owned/a": "a\n"})
	f.Branch("left", "trunk", gittest.Files{"left": "guard\n"})
	f.Branch("right", "trunk", gittest.Files{"right": "guard\n"})
	f.SetRef("refs/heads/trunk", "left")
	head := f.Commit("trunk", gittest.Files{"right": "guard\n"}, gittest.Merging("right"))
	// Against left alone, this merge does not touch the file that it drops.
	f.Branch("crossed", "left", nil, gittest.Merging("right"))
	revision := f.Commit("crossed", gittest.Files{"owned/a": gittest.Deleted, "free/a": "a\n"})

	paths, err := f.client.OwnPaths(t.Context(), f.Spec(), head, revision)
	noError(t, err)
	equal(t, strings.Join(paths, " "), "free/a left owned/a right")
}
