// Command injector adds sidecars, volumes and environment variables to
// Kubernetes pods, as an admission webhook or offline.
package main

import "os"

func main() {
	os.Exit(execute(newRootCommand(), os.Args))
}
