package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/server"
)

// logOptions are the flags of a command that logs: serve, and controller.
type logOptions struct{ level, format string }

func (o *logOptions) bind(cmd *cobra.Command) {
	o.level, o.format = "info", "json"
	bindChoice(cmd, &o.level, "log-level", "", "least level to log", "debug", "info", "warn", "error")
	bindChoice(cmd, &o.format, "log-format", "", "format of log lines", "json", "text")
}

// start returns the process's logger, which writes to standard error.
func (o *logOptions) start(cmd *cobra.Command) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(o.level)); err != nil {
		return nil, usageError{err}
	}
	return server.StartLogging(unescaped(cmd.ErrOrStderr()), level, o.format), nil
}
