package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/server"
)

func newServeCommand() *cobra.Command {
	var options serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the admission webhook",
		Long: `Run the admission webhook: /mutate injects, and /validate checks final pods and
template ConfigMaps. Templates and certificates are reloaded when they change.`,
		Example: `  injector serve --injector-namespace injector
  injector serve --no-cluster --templates ./templates --cert-dir ./certs`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return options.run(cmd)
		},
	}
	options.bind(cmd)
	return cmd
}

func (o *serveOptions) run(cmd *cobra.Command) error {
	config := o.Config
	config.Version = buildVersion()
	config.MaxInflightBytes = o.maxInflight.Value()
	if err := config.Check(); err != nil {
		return usageError{err}
	}
	log, err := o.logging.start(cmd)
	if err != nil {
		return err
	}
	server.TuneGarbageCollector(config.MaxInflightBytes)

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	defer signal.Stop(signals)
	return server.Run(cmd.Context(), config, signals, log)
}
