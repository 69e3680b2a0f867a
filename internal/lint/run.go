package lint

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// Job is what the lint command is asked to check.
type Job struct {
	// Groups are paths. Those of one group are laid over each other, and make one set of templates.
	Groups [][]string
	// Stdin is what the path "-" holds.
	Stdin []byte
	// Objects are the user's manifests, and Cluster has their namespaces and service accounts.
	Objects []*manifest.Object
	Cluster inject.Cluster
	// InjectorFor returns the settings to use with a group's templates.
	InjectorFor func(source.Bundle) (inject.Injector, error)
}

// Run loads and checks each group. The error is for what has no line to point at, such as a missing file.
func Run(ctx context.Context, job Job) ([]Finding, error) {
	findings, seen := []Finding{}, map[Finding]bool{}
	for _, group := range job.Groups {
		found, err := job.checkGroup(ctx, group)
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			if !seen[f] {
				seen[f] = true
				findings = append(findings, f)
			}
		}
	}
	sortByPlace(findings)
	showSources(findings, job.Stdin)
	return findings, nil
}

func (job Job) checkGroup(ctx context.Context, paths []string) ([]Finding, error) {
	bundle, err := source.ReadWithStdin(paths, job.Stdin)
	var set *templates.Set
	if err == nil {
		set, err = templates.Load(bundle.Files)
	}
	findings, placed := faults(err)
	switch {
	case !placed:
		return nil, err
	case len(findings) > 0:
		job.Objects = nil // They may ask for a template that did not load.
	case len(set.All()) == 0:
		return nil, fmt.Errorf("%s holds no template", strings.Join(paths, ", "))
	default:
		// The chart's schema knows a template's keys too, and would only say again why one does not load.
		findings = helmErrors(bundle)
	}
	cluster := job.Cluster
	if cluster.Injector, err = job.InjectorFor(bundle); err != nil {
		return nil, err
	}
	cluster.Injector.Templates = set
	return slices.Concat(findings, inUTF16(bundle.Files, job.Stdin), Check(ctx, cluster, job.Objects)), nil
}

// inUTF16 finds the template files and values files that load here and that Helm refuses.
// A manifest of ConfigMaps is for kubectl, which reads UTF-16.
func inUTF16(files []templates.File, stdin []byte) []Finding {
	var findings []Finding
	for _, file := range files {
		data := readAgain(file.Path, stdin)
		hasMark := bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
		if hasMark && !source.IsManifest(data) {
			findings = append(findings, Finding{Severity: Error, File: file.Path, Message: "the chart cannot read UTF-16; save the file as UTF-8"})
		}
	}
	return findings
}

func showSources(findings []Finding, stdin []byte) {
	files := map[string][]string{}
	for i, f := range findings {
		if _, read := files[f.File]; !read {
			text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(readAgain(f.File, stdin)))
			files[f.File] = strings.Split(text, "\n")
		}
		if lines := files[f.File]; f.Line > 0 && f.Line <= len(lines) {
			findings[i].Source = fmt.Sprintf("%.200s", strings.TrimRight(lines[f.Line-1], " \r"))
		}
	}
}

// readAgain returns nothing for what can be read but once, such as a pipe.
func readAgain(path string, stdin []byte) []byte {
	if path == source.Stdin {
		return stdin
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}
