// Command release builds what users install: the container image, the binaries
// and the packaged chart. It runs in the repository's root and needs no Docker
// daemon. The version is the chart's appVersion.
//
//	go run ./tools/release [flags] image|chart|dist
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"
)

const chartDir = "charts/injector"

// A release is one version of the checkout, built for some platforms into a folder.
type release struct {
	version   string
	platforms []platform
	out       string
	// imageRepository, if set, becomes the packaged chart's image.repository.
	imageRepository string
	report          io.Writer
}

type platform struct{ os, arch string }

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, report io.Writer) error {
	flags := flag.NewFlagSet("release", flag.ContinueOnError)
	out := flags.String("out", "dist", "the `folder` to write to")
	platforms := flags.String("platforms", "linux/amd64,linux/arm64", "what to build for, as `OS/ARCH,...`")
	push := flags.String("push", "", "push the image to this `repository`, or the chart to below it; the tag defaults to the version")
	image := flags.String("image", "", "the `repository` that the packaged chart takes the image from by default")
	if err := flags.Parse(args); err != nil {
		return err
	}
	r := release{out: *out, imageRepository: *image, report: report}
	for text := range strings.SplitSeq(*platforms, ",") {
		system, arch, found := strings.Cut(text, "/")
		if !found {
			return fmt.Errorf("platform %q is not OS/ARCH", text)
		}
		r.platforms = append(r.platforms, platform{system, arch})
	}
	var err error
	if r.version, err = appVersion(); err != nil {
		return err
	}
	if err := os.MkdirAll(r.out, 0o750); err != nil {
		return err
	}
	switch strings.Join(flags.Args(), " ") {
	case "image":
		return r.image(ctx, *push)
	case "chart":
		return r.chart(ctx, *push)
	case "dist":
		return r.dist(ctx)
	default:
		return errors.New("name what to build, after the flags: image, chart or dist")
	}
}

func appVersion() (string, error) {
	text, err := os.ReadFile(filepath.Join(chartDir, "Chart.yaml"))
	if err != nil {
		return "", err
	}
	var chart struct {
		AppVersion string `yaml:"appVersion"`
	}
	err = yaml.Unmarshal(text, &chart)
	return chart.AppVersion, err
}

// build makes a static binary that holds no path of the machine that built it, and returns its path.
func (r release) build(ctx context.Context, p platform) (string, error) {
	path := filepath.Join(r.out, fmt.Sprintf("injector-%s-%s-%s", r.version, p.os, p.arch))
	if p.os == "windows" {
		path += ".exe"
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags=-s -w -X main.version=v"+r.version, "-o", path, "./cmd/injector")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build for %s/%s: %w\n%s", p.os, p.arch, err, out)
	}
	return path, r.announce(path)
}

func (r release) announce(artefact string) error {
	_, err := fmt.Fprintln(r.report, artefact)
	return err
}
