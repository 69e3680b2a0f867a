package server

import (
	"io"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"
)

// StartLogging returns the server's logger, and sends the libraries' logs the
// same way. Their routine lines show only at the level debug.
func StartLogging(out io.Writer, level slog.Level, format string) *slog.Logger {
	handler := func(level slog.Level) slog.Handler {
		if format == "text" {
			return slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})
		}
		return slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level})
	}
	libraryLevel := max(level, slog.LevelWarn)
	if level < slog.LevelInfo {
		libraryLevel = slog.LevelInfo
	}
	libraries := logr.FromSlogHandler(handler(libraryLevel))
	runtimelog.SetLogger(libraries)
	klog.SetLoggerWithOptions(libraries, klog.ContextualLogger(true))

	log := slog.New(handler(level))
	slog.SetDefault(log) // net/http reports failed handshakes through the default.
	return log
}

// TuneGarbageCollector trades some memory for CPU, unless the environment says
// otherwise. Almost all of the heap is the garbage of finished requests, so the
// default would collect every few dozen of them. The limit keeps a burst of
// large reviews from being multiplied too.
func TuneGarbageCollector(maxInflight int64) {
	runtime.MemProfileRate = 0 // A library links the profiler in, and nothing serves its samples.
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(300)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(128<<20 + 4*maxInflight)
	}
}
