// Command generate writes the files that derive from charts/schema.yaml and from the chart.
// It runs in the repository's root.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// A target is a generated file and the function that gives its content for the repository at root.
type target struct {
	path    string
	content func(ctx context.Context, root string) ([]byte, error)
}

// targets lists the generated files. The manifests come last because they need the chart's values.
func targets() []target {
	return []target{
		{"charts/injector/values.yaml", fromSchema(valuesFile)},
		{"charts/injector/values.schema.json", fromSchema(valuesSchema)},
		{"config/template.schema.json", fromSchema(templateSchema)},
		{"charts/injector/templates/_header.tpl", fromSchema(headerKeys)},
		{valuesPage, valuesPageWithTable},
		{"config/install/injector.yaml", manifests},
	}
}

func main() {
	if err := run(context.Background(), "."); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, root string) error {
	for _, t := range targets() {
		content, err := t.content(ctx, root)
		if err != nil {
			return fmt.Errorf("%s: %w", t.path, err)
		}
		if err := os.WriteFile(filepath.Join(root, t.path), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
