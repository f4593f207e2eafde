package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/gittest"
)

const (
	landingsTimed = 41
	// calm is the pause before each timing, in which the server finishes what the last landing set off.
	calm = 150 * time.Millisecond
)

func BenchmarkGreenToLanded(b *testing.B) {
	b.Run("small", func(b *testing.B) { timeLandings(b, filesPerFolder, landingsTimed) })
	b.Run("large", func(b *testing.B) { timeLandings(b, largeFiles, 1000) })
}

// timeLandings lands by turns through the server, and by hand in a repository that is the same.
func timeLandings(b *testing.B, files, branches int) {
	git := newBareGit(b, newRepository(b, files, branches))
	input := client.CreateQueueInput{Repo: newRepository(b, files, branches).Path, Target: "main"}
	w := install(b).createAndWatch(b, input, outsideCheck, "candidate.published", "submission.verified")
	head := git.run("rev-parse", "main")
	var ours, bare []time.Duration
	for i := range landingsTimed {
		commit, permit := git.merge(head, changeName(i)), fmt.Sprint("refs/permits/", i)
		git.run("push", "--quiet", git.remote, fmt.Sprint(commit, ":refs/heads/candidate-", i), commit+":"+permit)
		w.enqueue(changeName(i))
		pass := w.passing(w.await("candidate.published"))

		<-time.After(calm)
		bare = append(bare, elapsed(func() {
			git.run("ls-remote", "--heads", git.remote)
			git.run("push", "--quiet", "--atomic", "--force-with-lease=main:"+head, "--force-with-lease="+permit+":"+commit,
				git.remote, commit+":refs/heads/main", ":"+permit)
			git.run("ls-remote", "--heads", git.remote)
		}))
		head = commit

		<-time.After(calm)
		var reporting conc.WaitGroup
		began := time.Now()
		reporting.Go(pass)
		ours = append(ours, w.await("submission.verified").at.Sub(began))
		reporting.Wait()
	}
	report(b, figure{
		work: fmt.Sprintf("Last check green to landed and verified, on %d files and %d branches", files, branches), unit: "ms", value: median(ours),
		beside: "bare re-read, push and read back", besideValue: median(bare), target: atMostTimes(1.5),
	})
}

func BenchmarkEnqueueToLanded(b *testing.B) {
	remote := newRepository(b, filesPerFolder, 0)
	author := gittest.NewEmptyRemote(b, "main")
	author.Git("fetch", "--quiet", remote.Path, "main:main")
	w := install(b, "--runners", "1").createAndWatch(b, client.CreateQueueInput{Repo: remote.Path, Target: "main"},
		"checks: [{name: instant, command: 'true'}]", "item.completed")
	var ours, pushes []time.Duration
	for i := range landingsTimed {
		author.Branch(changeName(i), "main", gittest.Files{changeName(i): changeName(i)})
		<-time.After(calm)
		pushes = append(pushes, elapsed(func() { author.Git("push", "--quiet", remote.Path, changeName(i)) }))

		<-time.After(calm)
		var asking conc.WaitGroup
		began := time.Now()
		asking.Go(func() { w.enqueue(changeName(i)) })
		ours = append(ours, w.await("item.completed").at.Sub(began))
		asking.Wait()
	}
	report(b, figure{
		work: "Enqueue to landed, with an instant check", unit: "ms", value: median(ours),
		beside: "one bare push", besideValue: median(pushes), target: atMostTimes(15),
	})
}
