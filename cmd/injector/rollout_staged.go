package main

import (
	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/staging"
)

// newStagingCommands returns the subcommands of rollout, which are about the controller's staged changes.
func newStagingCommands() []*cobra.Command {
	return []*cobra.Command{
		newRolloutStatusCommand(),
		newSteerCommand(staging.Pause, "Start no more restarts or steps of a staged edit",
			"Workloads that have been let through keep getting the candidate, and a failure\nstill rolls it back."),
		newSteerCommand(staging.Resume, "Go on with a paused edit", "The current step's soak starts again."),
		newSteerCommand(staging.Promote, "Take a staged edit to its last step, with no soak and no witness",
			"Workloads are still restarted a few at a time, and a failure still rolls it back.\n"+
				"An edit that is waiting goes before the others. This also takes an edit that was\nrolled back, and confirms a template that is paused since there was no record of it."),
		newSteerCommand(staging.Abort, "Roll a staged edit back",
			"New pods get the stable revision at once, even while the controller is down."),
		newSteerCommand(staging.Retry, "Stage an edit again that was rolled back", "It starts from the first step."),
	}
}

func newSteerCommand(verb staging.Verb, short, more string) *cobra.Command {
	var options clusterOptions
	cmd := &cobra.Command{
		Use:     string(verb) + " TEMPLATE",
		Short:   short,
		Long:    short + ".\n" + more,
		Example: "  injector rollout " + string(verb) + " logs",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := options.connect(cmd)
			if err != nil {
				return err
			}
			phase, err := c.Steer(cmd.Context(), c.client, args[0], verb)
			if err != nil {
				return err
			}
			out := newPrinter(cmd)
			out.linef("%s is %s", args[0], phase)
			return out.finish(false)
		},
	}
	options.bind(cmd)
	cmd.ValidArgsFunction = completingOne(options.platformTemplateNames)
	return cmd
}
