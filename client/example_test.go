package client_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/interlock-mq/interlock/client"
)

// This creates a queue, adds a branch to it, and waits for the branch to land.
func Example() {
	demo := startDemo() // A server with a runner, and a repository with the branches main and fix-typo.
	defer demo.stop()
	ctx := context.Background()

	api, err := client.New(demo.url, demo.token)
	if err != nil {
		log.Panic(err)
	}
	_, err = api.CreateQueue(ctx, client.CreateQueueInput{
		Name: "app", Repo: demo.repo, Target: "main",
		Policy: client.PolicyInput{Checks: []client.CheckInput{{Name: "spelling", Command: new("grep -q Hello greeting")}}},
	})
	if err != nil {
		log.Panic(err)
	}

	_, err = api.Enqueue(ctx, client.EnqueueInput{Queue: "app", Changes: []string{"no-such-branch"}})
	fmt.Println(client.CodeOf(err))

	if _, err = api.Enqueue(ctx, client.EnqueueInput{Queue: "app", Changes: []string{"fix-typo"}}); err != nil {
		log.Panic(err)
	}
	for range time.Tick(50 * time.Millisecond) {
		item, err := api.Item(ctx, "app", "fix-typo")
		if err != nil {
			log.Panic(err)
		}
		if !item.State.InLine() {
			fmt.Println(item.Change, item.State)
			break
		}
	}

	for submission, err := range api.Submissions(ctx, "app") {
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(submission.State, "on the evidence of", submission.Evidence[0].Check)
	}
	// Output:
	// NOT_FOUND
	// fix-typo COMPLETED
	// VERIFIED on the evidence of spelling
}
