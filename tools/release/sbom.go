package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// sbom is a software bill of materials in the format CycloneDX. It has no
// time and no serial number, so that the same source gives the same file.
type sbom struct {
	Format      string `json:"bomFormat"`
	SpecVersion string `json:"specVersion"`
	Version     int    `json:"version"`
	Metadata    struct {
		Component component `json:"component"`
	} `json:"metadata"`
	Components []component `json:"components"`
}

type component struct {
	Type    string `json:"type"`
	Name    string `json:"name"`
	Version string `json:"version"`
	URL     string `json:"purl"`
	Hashes  []hash `json:"hashes,omitempty"`
}

type hash struct {
	Algorithm string `json:"alg"`
	Content   string `json:"content"`
}

// writeSBOM lists the modules that the linker put into a binary, in a file beside it, and returns that file's path.
func (r release) writeSBOM(binary string) (string, error) {
	data, err := os.ReadFile(binary)
	if err != nil {
		return "", err
	}
	build, err := buildinfo.Read(bytes.NewReader(data))
	if err != nil {
		return "", fmt.Errorf("read the modules of %s: %w", binary, err)
	}
	bill := sbom{Format: "CycloneDX", SpecVersion: "1.6", Version: 1}
	bill.Metadata.Component = goModule("application", build.Main.Path, "v"+r.version)
	bill.Metadata.Component.Hashes = []hash{{Algorithm: "SHA-256", Content: fmt.Sprintf("%x", sha256.Sum256(data))}}
	bill.Components = []component{goModule("library", "stdlib", strings.TrimPrefix(build.GoVersion, "go"))}
	for _, module := range build.Deps {
		bill.Components = append(bill.Components, goModule("library", module.Path, module.Version))
	}
	text, err := json.MarshalIndent(bill, "", "  ")
	if err != nil {
		return "", err
	}
	path := binary + ".cdx.json"
	if err := os.WriteFile(path, append(text, '\n'), 0o644); err != nil {
		return "", err
	}
	return path, r.announce(path)
}

func goModule(kind, path, version string) component {
	url := "pkg:golang/" + path + "@" + strings.ReplaceAll(version, "+", "%2B")
	return component{Type: kind, Name: path, Version: version, URL: url}
}
