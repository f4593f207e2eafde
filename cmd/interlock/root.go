package main

import (
	"github.com/spf13/cobra"
)

func (a *app) rootCommand() *cobra.Command {
	root := group("interlock", "A merge queue: the target only ever moves to a commit that was tested")
	section(root, "Getting started", a.serveCommand(), a.demoCommand(), a.queueCommand())
	section(root, "Testing changes",
		group("check", "Report, override and quarantine checks",
			a.checkReportCommand(), a.checkOverrideCommand(), a.checkQuarantineCommand(), a.checkUnquarantineCommand()),
		a.runnerCommand(), a.reproduceCommand(), a.proposalCommand(), a.simCommand(),
	)
	section(root, "After the merge",
		a.enablementCommand(), a.validationCommand(), a.pipelineCommand(), a.scheduleCommand(), a.runCommand(),
	)
	section(root, "History",
		a.eventsCommand(), a.webhookCommand(),
		group("audit", "Prove how commits reached a target",
			a.auditExportCommand(), a.auditVerifyCommand(), a.auditKeyCommand(), a.auditLineageCommand(), a.auditReportCommand()),
	)
	section(root, "Access",
		a.whoamiCommand(),
		group("token", "Make and end bearer tokens", a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand()),
		a.groupCommand(), a.tenantCommand(),
		group("secret", "Store credentials for repositories", a.secretSetCommand(), a.secretListCommand(), a.secretDeleteCommand(), a.secretRotateKeyCommand()),
	)
	section(root, "Looking after a server",
		a.backupCommand(), a.restoreCommand(),
		group("log", "Export and move the event log", a.logExportCommand(), a.logImportCommand()),
		group("projections", "Look after the read models", a.projectionsStatusCommand(), a.projectionsReplayCommand()),
		group("replica", "Look at the servers that share the log", a.replicaListCommand()),
	)
	section(root, "This program", a.versionCommand(), a.completionCommand())
	root.Long = `Interlock is a merge queue: the target only ever moves to a commit that was tested.

Commands find the server through INTERLOCK_URL and INTERLOCK_TOKEN, or else through
the data folder of the server on this machine.

Exit status: 0 done, 1 refused or failed, 2 wrong usage.`
	root.Example = `interlock serve --runners 2
interlock queue create app --repo ~/src/app.git --target main --check 'test=make test'
interlock queue add app my-branch --wait`
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().BoolVar(&a.out.JSON, "json", false, "print one JSON value, with the API's field names")
	root.SetFlagErrorFunc(flagMistake)
	root.SetUsageTemplate(usageTemplate)
	root.SetHelpCommand(a.helpCommand())
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)

	showVersion := root.Flags().Bool("version", false, "print the release")
	missingCommand := root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *showVersion {
			return a.printVersion()
		}
		return missingCommand(cmd, args)
	}
	return root
}

func (a *app) queueCommand() *cobra.Command {
	queue := group("queue", "Land changes, and look after queues")
	queue.Example = `interlock queue add app my-branch --wait
interlock queue show app
interlock queue explain app my-branch`
	section(queue, "Landing changes",
		a.queueAddCommand(), a.queueSimulateCommand(), a.queueWaitCommand(), a.queueRemoveCommand(), a.queueRetryCommand(),
		a.queueHoldCommand(), a.queueReleaseCommand(), a.queuePrioritizeCommand(), a.queueRevertCommand(),
	)
	section(queue, "Looking",
		a.queueListCommand(), a.queueShowCommand(), a.queueWatchCommand(), a.queueItemsCommand(), a.queueExplainCommand(),
		a.queueDoctorCommand(), a.queueSubmissionsCommand(), a.queueAnalyticsCommand(),
		group("candidate", "Look at the commits that are tested", a.candidateShowCommand(), a.candidateListCommand()),
	)
	section(queue, "Operating", append(a.queueOperateCommands(), a.queueBreakGlassCommand(),
		a.queueAuthorityCommand(),
		group("incident", "Look into and close incidents", a.incidentListCommand(), a.incidentCloseCommand()),
	)...)
	section(queue, "Setting up",
		a.queueCreateCommand(), a.queueCredentialCommand(), a.queueRestoreForgeCommand(), a.queueArchiveCommand(),
		group("policy", "Read and change a queue's rules", a.policyShowCommand(), a.policySetCommand()),
	)
	return queue
}
