// Locate prints the path of each program named, installing those that are missing.
//
//	go run ./internal/testbed/programs/locate helm kubectl
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/injector/injector/internal/testbed/programs"
)

func main() {
	for _, name := range os.Args[1:] {
		path, err := programs.Find(context.Background(), programs.Program(name))
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(path)
	}
}
