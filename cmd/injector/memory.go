package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// paceGarbageCollector suits the collector to a command that holds all of its input, until restore is called.
//
// By default garbage may grow as large as the live heap. With 500 Deployments that is so little that a third
// of the CPU goes to collecting, and with 5,000 it is over 100 MiB. Here it may grow to half of the live heap
// and the ballast together. The ballast is never written, so it takes no memory.
func paceGarbageCollector() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	ballast := make([]byte, 32<<20)
	before := debug.SetGCPercent(50)
	return func() {
		debug.SetGCPercent(before)
		runtime.KeepAlive(ballast)
	}
}
