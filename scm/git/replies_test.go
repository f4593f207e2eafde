package git

import (
	"strings"
	"testing"
	"unicode/utf8"
)

const someID = "0123456789abcdef0123456789abcdef01234567"

func FuzzListing(f *testing.F) {
	f.Add("ref: refs/heads/main\tHEAD\n" + someID + "\tHEAD\n" + someID + "\trefs/heads/main\n" + someID + "\trefs/tags/v1^{}\n")
	f.Add(strings.Repeat("-", idLength) + "\trefs/heads/main\n")
	f.Add(someID + someID[:24] + "\trefs/heads/main\n")
	f.Fuzz(func(t *testing.T, reply string) {
		listed, _ := readListing(reply)
		for ref, id := range listed.peeled {
			if checkIDs(id) != nil || !strings.Contains(reply, string(id)+"\t"+ref) {
				t.Errorf("%q was read as %q, which is no commit id that the reply gives it", ref, id)
			}
		}
	})
}

func FuzzPushReply(f *testing.F) {
	const main = "refs/heads/main"
	f.Add("To /remote\n \t"+someID+":"+main+"\t0123456..789abcd\nDone\n", "")
	f.Add("!\t"+someID+":"+main+"\t[remote rejected] (hook declined)\n", "remote: no\xff\x1b[2J")
	f.Add("!\t"+someID+":"+main+"\t[remote failure]\n", "remote: fatal: unable to access 'x'")
	f.Add("warning\t:"+main+"\t\n", "fatal: unable to access 'x'")
	f.Fuzz(func(t *testing.T, stdout, stderr string) {
		pushed := readPush(reply{result: result{stdout: stdout, stderr: stderr}})
		status := pushed.refs[main]
		if status.accepted() && (len(status.flag) != 1 || strings.Trim(status.flag, " +-*=") != "") {
			t.Errorf("the flag %q was taken for a success", status.flag)
		}
		if (status.accepted() || status.refused()) && pushed.sentNothing() || status.accepted() && status.refused() {
			t.Errorf("%+v has two outcomes", status)
		}
		if detail := pushed.detail(); !utf8.ValidString(detail) || strings.ContainsAny(detail, "\x00\x1b") {
			t.Errorf("the detail %q is not text", detail)
		}
	})
}
