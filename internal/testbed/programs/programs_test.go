package programs

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
)

func script(body string) string { return "#!/bin/sh\n" + body + "\n" }

// micromamba stands in for the real one: it counts its runs and installs version 2.1.0.
const micromamba = `PATH=/usr/bin:/bin; echo run >>"$HOME/runs"; mkdir -p "$5/bin"
printf '#!/bin/sh\necho 2.1.0\n' >"$5/bin/tool"; chmod +x "$5/bin/tool"`

// machine gives the test an empty cache, a PATH with only these scripts, and
// a program whose downloads are on a local server.
func machine(t *testing.T, scripts map[string]string, file string) source {
	t.Helper()
	home := t.TempDir()
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "PATH"} {
		t.Setenv(variable, home)
	}
	for name, body := range scripts {
		if err := os.WriteFile(filepath.Join(home, name), []byte(script(body)), 0o700); err != nil {
			t.Fatal(err)
		}
	}

	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipper)
	if files.AddFS(fstest.MapFS{"v2/README": {}, "v2/tool": {Data: []byte(script("echo 2.3.0"))}}) != nil || files.Close() != nil || zipper.Close() != nil {
		t.Fatal("cannot write the archive")
	}
	bare := []byte(script("echo 2.2.0"))
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"tool":        {Data: bare},
		"tool.tar.gz": {Data: archive.Bytes()},
		"altered":     {Data: []byte(script("echo 2.4.0"))},
		"SHA256SUMS":  {Data: fmt.Appendf(nil, "%x  tool\n%x  tool.tar.gz\n", sha256.Sum256(bare), sha256.Sum256(archive.Bytes()))},
	}))
	t.Cleanup(server.Close)
	return source{program: "tool", oldest: "2.0", conda: "tool=2", download: download{server.URL + "/" + file, server.URL + "/SHA256SUMS"}}
}

func TestFindTakesTheFirstSourceThatWorks(t *testing.T) {
	for name, test := range map[string]struct {
		scripts    map[string]string
		file, want string
	}{
		"on PATH":             {map[string]string{"tool": "echo v2.0.7", "micromamba": micromamba}, "tool", "2.0.7"},
		"not on PATH":         {map[string]string{"micromamba": micromamba}, "tool", "2.1.0"},
		"too old on PATH":     {map[string]string{"tool": "echo v1.9.0", "micromamba": micromamba}, "tool", "2.1.0"},
		"a broken wrapper":    {map[string]string{"tool": "echo 2.0.7; exit 1", "micromamba": micromamba}, "tool", "2.1.0"},
		"a silent wrapper":    {map[string]string{"tool": "", "micromamba": micromamba}, "tool", "2.1.0"},
		"no micromamba":       {nil, "tool", "2.2.0"},
		"micromamba fails":    {map[string]string{"micromamba": "exit 1"}, "tool", "2.2.0"},
		"a download, archive": {nil, "tool.tar.gz", "2.3.0"},
	} {
		t.Run(name, func(t *testing.T) {
			path, err := machine(t, test.scripts, test.file).find(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if text, err := os.ReadFile(path); err != nil || !strings.Contains(string(text), test.want) {
				t.Errorf("found %q, %v; want version %s", text, err, test.want)
			}
		})
	}
}

func TestFindSaysWhatToInstall(t *testing.T) {
	for file, cause := range map[string]string{"altered": "does not have the checksum", "absent": "404"} {
		t.Run(file, func(t *testing.T) {
			_, err := machine(t, map[string]string{"tool": "echo 1.9.0"}, file).find(t.Context())
			for _, want := range []string{"put tool 2.0 or later on PATH, or install micromamba", "is version 1.9.0", cause} {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q in it", err, want)
				}
			}
		})
	}
}

func TestFindDownloadsNothingAfterMicromambaSucceeds(t *testing.T) {
	path, err := machine(t, map[string]string{"micromamba": "exit 0"}, "tool").find(t.Context())
	if err == nil || !strings.Contains(err.Error(), "does not run") {
		t.Errorf("got %q, %v; want the installed copy's fault", path, err)
	}
}

func TestCallersAtOnceInstallOnce(t *testing.T) {
	tool := machine(t, map[string]string{"micromamba": micromamba}, "absent")
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if _, err := tool.find(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if runs, err := os.ReadFile(filepath.Join(os.Getenv("HOME"), "runs")); err != nil || string(runs) != "run\n" {
		t.Errorf("micromamba's runs: %q, %v; want one", runs, err)
	}
}
