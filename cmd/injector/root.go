package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

// errReported makes a command exit with status 1 and no further message.
var errReported = errors.New("the command has reported its findings")

// usageError is a mistake in how a command was called.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "injector",
		Short:             "Add sidecars, volumes and environment variables to Kubernetes pods",
		Long:              "Add sidecars, volumes and environment variables to Kubernetes pods.\n\n" + settingsHelp,
		Version:           buildVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return applySettings(cmd) },
	}
	root.SetVersionTemplate(versionLine())
	root.PersistentFlags().String(configFlag, "", "YAML or JSON `file` of settings, keyed by flag name")
	root.AddCommand(
		newInjectCommand(),
		newUninjectCommand(),
		newLintCommand(),
		newTestCommand(),
		newExplainCommand(),
		newRecipesCommand(),
		newValuesCommand(),
		newStatusCommand(),
		newDiffCommand(),
		newRolloutCommand(),
		newDoctorCommand(),
		newServeCommand(),
		newControllerCommand(),
		newVersionCommand(),
	)
	return root
}

// execute runs the command that argv names and returns the exit status.
func execute(root *cobra.Command, argv []string) int {
	root.SetArgs(asPlugin(root, argv))
	root.SetErr(escaping{root.ErrOrStderr()})
	refuseUnknownTopics(root)

	// Whatever goes wrong before a command's own code starts is wrong usage.
	started := false
	eachCommand(root, func(cmd *cobra.Command) {
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return run(cmd, args)
			}
		}
	})

	cmd, err := root.ExecuteC()
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errReported):
		return exitFailure
	case started && !errors.As(err, new(usageError)):
		root.PrintErrln(err)
		return exitFailure
	default:
		root.PrintErrf("%s\nRun '%s --help' for usage.\n", strings.TrimSpace(err.Error()), cmd.CommandPath())
		return exitUsage
	}
}

// asPlugin adapts root to the file names by which kubectl finds a plugin and
// its completions, and returns the arguments to run.
func asPlugin(root *cobra.Command, argv []string) []string {
	switch strings.TrimSuffix(filepath.Base(argv[0]), ".exe") {
	case "kubectl-injector":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl injector"}
	case "kubectl_complete-injector":
		return append([]string{cobra.ShellCompRequestCmd}, argv[1:]...)
	}
	return argv[1:]
}

// refuseUnknownTopics corrects cobra's help and completion commands, which
// report success when given a topic or shell that does not exist.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			cmd.RunE = func(*cobra.Command, []string) error {
				return usageErrorf("name a shell: bash, fish, powershell or zsh")
			}
		}
	}
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		eachCommand(child, visit)
	}
}
