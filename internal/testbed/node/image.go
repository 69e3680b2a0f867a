package node

import (
	"archive/tar"
	"context"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Idle is a shell script that does nothing until SIGTERM. A bare sleep would
// ignore that signal, as the first process of a container, and hold up its pod's end.
const Idle = `trap "exit 0" TERM; sleep 2147483647 & wait`

// Image describes an image: busybox with all its commands, and whatever the fields add.
type Image struct {
	// Entrypoint and Cmd are the image's. With neither, it runs Idle.
	Entrypoint, Cmd []string
	// Env holds NAME=VALUE items. PATH is /usr/bin:/usr/sbin unless it is among them.
	Env  []string
	User string
	// Copies are folders and files of this machine, such as a programs.Tree. They are laid over each other in order.
	Copies []Copy
	// Files holds texts by their paths. They go on top, and anyone may read and run them.
	Files map[string]string
}

// Copy puts the machine's folder or file From at the path To of an image.
type Copy struct{ From, To string }

func (n *Node) build(ctx context.Context, image Image) (v1.Image, error) {
	settings := v1.Config{Entrypoint: image.Entrypoint, Cmd: image.Cmd, Env: image.Env, User: image.User}
	if len(image.Entrypoint)+len(image.Cmd) == 0 {
		settings.Cmd = []string{"sh", "-c", Idle}
	}
	if !slices.ContainsFunc(image.Env, func(item string) bool { return strings.HasPrefix(item, "PATH=") }) {
		settings.Env = append([]string{"PATH=/usr/bin:/usr/sbin"}, image.Env...)
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err := mutate.ConfigFile(base, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: settings})
	if err != nil {
		return nil, err
	}
	layers, err := n.layersOf(ctx, image)
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layers...)
}

func (n *Node) layersOf(ctx context.Context, image Image) ([]v1.Layer, error) {
	busybox := Copy{From: filepath.Join(n.tools, "usr/bin/busybox"), To: "usr/bin/busybox"}
	layer, err := n.layers.get(busybox, func(w *tar.Writer) error { return writeBusybox(ctx, w, busybox) })
	if err != nil {
		return nil, err
	}
	layers := []v1.Layer{layer}
	for _, c := range image.Copies {
		layer, err := n.layers.get(c, c.write)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	if len(image.Files) == 0 {
		return layers, nil
	}
	layer, err = n.layers.add(func(w *tar.Writer) error { return writeTexts(w, image.Files) })
	return append(layers, layer), err
}

func writeBusybox(ctx context.Context, w *tar.Writer, busybox Copy) error {
	commands, err := exec.CommandContext(ctx, busybox.From, "--list").Output()
	if err != nil {
		return err
	}
	headers := []*tar.Header{
		{Name: "tmp", Typeflag: tar.TypeDir, Mode: 0o1777},
		{Name: "bin", Typeflag: tar.TypeSymlink, Linkname: "usr/bin"},
	}
	for command := range strings.FieldsSeq(string(commands)) {
		if command != "busybox" {
			headers = append(headers, &tar.Header{Name: "usr/bin/" + command, Typeflag: tar.TypeSymlink, Linkname: "busybox"})
		}
	}
	for _, header := range headers {
		if err := w.WriteHeader(header); err != nil {
			return err
		}
	}
	return busybox.write(w)
}

func writeTexts(w *tar.Writer, texts map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if err := writeFile(w, name, int64(len(texts[name])), strings.NewReader(texts[name])); err != nil {
			return err
		}
	}
	return nil
}

// leftOut are the folders that a copy passes over: busybox has a /tmp that all may write to, and nobody reads the rest.
var leftOut = []string{"/tmp", "/usr/share/doc", "/usr/share/man", "/usr/share/locale"}

func (c Copy) write(w *tar.Writer) error {
	return filepath.WalkDir(c.From, func(source string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := path.Join("/", c.To, strings.TrimPrefix(source, c.From))
		switch {
		case entry.IsDir() && slices.Contains(leftOut, name):
			return fs.SkipDir
		case entry.IsDir():
			return w.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeDir, Mode: 0o755})
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(source)
			if err != nil {
				return err
			}
			return w.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target})
		default:
			return copyFile(w, name, source)
		}
	})
}

func copyFile(w *tar.Writer, name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return writeFile(w, name, info.Size(), file)
}

func writeFile(w *tar.Writer, name string, size int64, content io.Reader) error {
	if err := w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: size}); err != nil {
		return err
	}
	_, err := io.Copy(w, content)
	return err
}
