package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/value"
	"github.com/injector/injector/internal/validity"
)

// A container's files are a short way to write three things that Kubernetes has. In the template envoy,
//
//	files: [{path: /etc/envoy/envoy.yaml, content: TEXT}]
//
// becomes, before the merge sees the body:
//
//	an annotation of the pod    files.sidecar.injector/envoy.yaml-5a1c0b7e: TEXT
//	a downward API volume       injector-file-5a1c0b7e, with that annotation as its one file
//	a mount of the container    of that file alone, at /etc/envoy/envoy.yaml
//
// So files are merged, undone, compared and staged as any other edits are. Each has a volume of its own,
// since a pod that was injected before keeps its volumes as they are when the template gains a file.

const (
	// maxFileBytes bounds the content of one template's files. All of a pod's annotations may have 256 KiB.
	maxFileBytes = 64 << 10
	// maxFilePath is the longest path that Linux takes.
	maxFilePath = 4095
	// nameInVolume is the name of the one file in each volume.
	nameInVolume = "content"
)

// file is an item of files. Only its shape is used.
type file struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Mode    *int32 `json:"mode,omitempty"`
}

// fileRules returns the rules for files, and for the two kinds of container that take them.
func fileRules(required bool) map[string]validity.FieldRule {
	var files validity.FieldRule
	if required {
		files.Forbidden = "a required template cannot have files: they travel in annotations, which can be changed on a running pod"
	}
	return map[string]validity.FieldRule{
		"container":       {Whole: filesFitMounts},
		"container.files": files,
		"appEdit":         {Whole: filesFitMounts},
		"appEdit.files":   files,
		"file.path":       {Text: filePath},
		"file.content":    {Text: fileContent},
		"file.mode":       {Text: fileMode},
	}
}

func filePath(text string) string {
	if len(text) > maxFilePath {
		return "a path can have at most 4,095 bytes"
	}
	isClean := path.IsAbs(text) && path.Clean(text) == text && text != "/"
	return message.Unless(isClean, "must be the absolute path of a file, such as /etc/app/app.conf, with no '..' and no '/' at its end")
}

// fileMode also refuses what is in range only because it is read as a decimal number: 444 and "0444" would be 0674.
func fileMode(text string) string {
	isMeantAsOctal := (len(text) > 1 && text[0] == '0') || slices.Contains([]string{"400", "440", "444", "500"}, text)
	return cmp.Or(message.Unless(!isMeantAsOctal, "a mode is octal, so write it with a leading zero and without quotes, as in 0644"), validity.FileMode(text))
}

func fileContent(text string) string {
	return message.Unless(utf8.ValidString(text), "must be UTF-8 text, since it travels in an annotation")
}

// filesFitMounts refuses a file that is where another file or a mount is, or where a folder must be.
func filesFitMounts(container *jsontree.Node) string {
	if container.Get("files") == nil {
		return ""
	}
	isFile := map[string]bool{}
	var paths []string
	for _, f := range container.Get("files").Items() {
		if isFile[f.StrAt("path")] {
			return "two files have the same path"
		}
		isFile[f.StrAt("path")] = true
		paths = append(paths, path.Dir(f.StrAt("path")))
	}
	for _, mount := range container.Get("volumeMounts").Items() {
		paths = append(paths, podspec.CleanPath(mount.StrAt("mountPath")))
	}
	isAtOrBelowFile := func(at string) bool {
		for end := range min(len(at), maxFilePath+1) {
			if at[end] == '/' && isFile[at[:end]] {
				return true
			}
		}
		return isFile[at]
	}
	return message.Unless(!slices.ContainsFunc(paths, isAtOrBelowFile), "a file's path is that of a mount, or of a folder above another file or mount")
}

func hasFiles(body *jsontree.Node) bool {
	has := func(container *jsontree.Node) bool { return container.Get("files") != nil }
	spec := body.Get("spec")
	return slices.ContainsFunc(spec.Get("initContainers").Items(), has) || slices.ContainsFunc(spec.Get("containers").Items(), has) ||
		slices.ContainsFunc(body.Get("appContainers").Items(), has)
}

// An expansion collects the files of one body.
type expansion struct {
	template string
	// volumeOf has the name of each distinct file's volume. Many containers may share one.
	volumeOf map[distinctFile]string
	// versions counts the distinct files at each path.
	versions             map[string]int
	annotations, volumes []*jsontree.Node
	size                 int
}

type distinctFile struct{ path, content, mode string }

// expandFiles returns a body that has annotations, volumes and mounts in the place of files. It leaves the given one as it is.
func expandFiles(template string, body *jsontree.Node) (*jsontree.Node, *value.Error) {
	x := &expansion{template: template, volumeOf: map[distinctFile]string{}, versions: map[string]int{}}
	spec := x.mountIn(x.mountIn(body.Get("spec"), "initContainers"), "containers")
	body = x.mountIn(body, "appContainers")
	if x.size > maxFileBytes {
		return nil, &value.Error{Fault: value.FaultLimit, Field: "files", Cause: "the files of one template are larger than the limit of 64 KiB"}
	}
	annotations := slices.Concat(body.Get("metadata", "annotations").Items(), x.annotations)
	metadata := with(body.Get("metadata"), "annotations", jsontree.Object(annotations...))
	return with(with(body, "metadata", metadata), "spec", withItems(spec, "volumes", x.volumes...)), nil
}

// mountIn returns an object with mounts in the place of files, in the containers of one of its lists.
func (x *expansion) mountIn(owner *jsontree.Node, list string) *jsontree.Node {
	containers := slices.Clone(owner.Get(list).Items())
	if len(containers) == 0 {
		return owner
	}
	for i, container := range containers {
		var mounts []*jsontree.Node
		for _, f := range container.Get("files").Items() {
			mounts = append(mounts, x.mount(f))
		}
		if mounts != nil {
			containers[i] = withItems(container.Without("files"), "volumeMounts", mounts...)
		}
	}
	return with(owner, list, jsontree.Array(containers...))
}

func (x *expansion) mount(f *jsontree.Node) *jsontree.Node {
	distinct := distinctFile{path: f.StrAt("path"), content: f.StrAt("content"), mode: f.Get("mode").Text()}
	if x.volumeOf[distinct] == "" {
		x.add(distinct, f.Get("mode"))
	}
	return jsontree.Object(
		jsontree.String(x.volumeOf[distinct]).As("name"),
		jsontree.String(distinct.path).As("mountPath"),
		jsontree.String(nameInVolume).As("subPath"),
		jsontree.Bool(true).As("readOnly"),
	)
}

// add names a file by its template and path, and not by its content, so that an edit shows as a change of one annotation.
func (x *expansion) add(f distinctFile, mode *jsontree.Node) {
	sum := sha256.Sum256([]byte(x.template + f.path + "#" + strconv.Itoa(x.versions[f.path])))
	id := hex.EncodeToString(sum[:4])
	key, volume := podspec.FileAnnotationPrefix+readableName(path.Base(f.path))+"-"+id, "injector-file-"+id
	x.volumeOf[f] = volume
	x.versions[f.path]++
	x.size += len(f.content)
	x.annotations = append(x.annotations, jsontree.String(f.content).As(key))

	reference := jsontree.Object(jsontree.String("metadata.annotations['" + key + "']").As("fieldPath"))
	item := jsontree.Object(jsontree.String(nameInVolume).As("path"), reference.As("fieldRef"))
	if mode != nil {
		item = with(item, "mode", mode)
	}
	source := jsontree.Object(jsontree.Array(item).As("items"))
	x.volumes = append(x.volumes, jsontree.Object(jsontree.String(volume).As("name"), source.As("downwardAPI")))
}

var unfitForKey = regexp.MustCompile(`^[^a-z0-9]+|[^a-z0-9._-]`)

// readableName keeps as much of a file's name as an annotation's key can have.
func readableName(base string) string {
	name := cmp.Or(unfitForKey.ReplaceAllString(strings.ToLower(base), ""), "file")
	return name[:min(len(name), 40)]
}

// with returns a new object in which a member has another value, at the same place. The object may be nil.
func with(object *jsontree.Node, key string, member *jsontree.Node) *jsontree.Node {
	members := slices.Clone(object.Items())
	at := slices.IndexFunc(members, func(other *jsontree.Node) bool { return other.Key() == key })
	if at < 0 {
		return jsontree.Object(append(members, member.As(key))...)
	}
	members[at] = member.As(key)
	return jsontree.Object(members...)
}

func withItems(object *jsontree.Node, list string, items ...*jsontree.Node) *jsontree.Node {
	return with(object, list, jsontree.Array(slices.Concat(object.Get(list).Items(), items)...))
}

// expandedFiles is a constant body and what expandFiles made of it.
type expandedFiles struct{ rendered, expanded *jsontree.Node }

// withFiles expands a body's files. It does so only once for a constant body, whose content would otherwise be encoded for each pod.
func (e *Engine) withFiles(body *jsontree.Node) (*jsontree.Node, *value.Error) {
	if last := e.lastFiles.Load(); last != nil && last.rendered == body {
		return last.expanded, nil
	}
	expanded, err := expandFiles(e.name, body)
	if err == nil && body.IsSealed() {
		e.lastFiles.Store(&expandedFiles{rendered: body, expanded: expanded.Seal()})
	}
	return expanded, err
}
