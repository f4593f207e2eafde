package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/forge"
)

const noForge client.ForgeKind = "NONE"

func (a *app) queueCreateCommand() *cobra.Command {
	var input client.CreateQueueInput
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Create a queue for one branch of a repository",
		Long: `Create a queue for one branch of a repository, having checked that it can be reached.
With the HTTPS URL of a repository on Gitea, GitHub or GitLab, and a credential, it lands pull requests.

A --check command runs with sh -c in a clean checkout of the candidate, and exit 0 passes.
INTERLOCK_COMMIT is the candidate, and INTERLOCK_BASE the commit to compare it with.`,
		Example: `interlock queue create app --repo ~/src/app.git --target main --check 'test=make test'
interlock queue create app --repo git@example.com:app.git --target main --credential deploy-key --external-check build=ci
interlock queue create app --repo https://git.example.com/team/app --credential forge-token --external-check build=ci
interlock queue create app --repo ../app.git --target main --policy interlock.yaml`,
	}
	cmd.Flags().StringVar(&input.Repo, "repo", "", "the repository's `URL`, or its path on the server's machine (required)")
	cmd.Flags().StringVar(&input.Target, "target", "", "the `BRANCH` to land on (on a forge, the default is its default branch)")
	enumFlag(cmd, "forge", "the `KIND` of forge, which is otherwise found out", append(client.ForgeKindValues(), noForge), func(kind client.ForgeKind) {
		if input.Forge, input.Plain = &kind, nil; kind == noForge {
			input.Forge, input.Plain = nil, new(true)
		}
	})
	textFlag(cmd, &input.Credential, "credential", "the stored `SECRET` that signs in to the repository")
	rules := addPolicyFlags(cmd)
	requireFlags(cmd, "repo")
	completeFlagWithPaths(cmd, "repo")
	completeFlag(cmd, "credential", completeSecrets)
	create := online(func(ctx context.Context, api *client.Client, args []string) (err error) {
		input.Name = args[0]
		if input.Repo, err = repositoryURL(input.Repo); err != nil {
			return err
		}
		if input.Policy, err = a.policyInput(rules); err != nil {
			return err
		}
		created, err := api.CreateQueue(ctx, input)
		if err != nil {
			return err
		}
		defer a.sayAbsentProducers(ctx, api, created.Queue)
		defer a.sayNotices(created.Queue)
		return console.Print(a.out, created, func(page *console.Page) {
			page.Line("The queue %s lands changes on %s of %s.", input.Name, cmp.Or(valueOf(created.Queue).Target, input.Target), input.Repo)
			if kind := valueOf(created.Queue).Forge; kind != nil {
				page.Line("Set up %s for it with: interlock queue doctor %s --fix", forge.Kind(*kind).Name(), input.Name)
				page.Line("Then comment /queue on a pull request.")
			} else {
				page.Line("Add one with: interlock queue add %s BRANCH --wait", input.Name)
			}
			if len(valueOf(created.Queue).Policy.PostMerge.Checks) > 0 {
				page.Line("Start its post-merge checks with: interlock enablement enable %s", input.Name)
			}
		})
	})
	return a.define(cmd, []operand{{name: "QUEUE"}}, func(ctx context.Context, args []string) error {
		if input.Target == "" && input.Credential == nil {
			return wrongUsage("--target is required, except for a repository on a forge, which needs --credential")
		}
		return create(ctx, args)
	})
}
