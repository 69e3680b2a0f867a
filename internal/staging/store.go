package staging

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Version is the format of the record's ConfigMap:
//
//	data:
//	  record.json: {"version": 1, "templates": {NAME: Entry}}
//	binaryData:
//	  DIGEST.gz: a template, the shared values or the helpers
//
// A text is stored once, however many revisions have it. A record.json that is
// too long for the room that the texts leave is binaryData's record.json.gz instead.
const Version = 1

const (
	plainKey  = "record.json"
	packedKey = plainKey + ".gz"

	// A ConfigMap holds 1 MiB. Texts may take only a part, so that a rollback can always be written.
	maxConfigMap = 1 << 20
	maxFiles     = 700 << 10
	// maxUnpacked keeps a damaged record from filling the memory.
	maxUnpacked = 16 << 20
)

// ConfigMapName names the record of the installation that has a webhook configuration.
func ConfigMapName(configuration string) string { return configuration + "-record" }

// ControllerName names the lease, and the service account that the chart gives the controller.
func ControllerName(configuration string) string { return configuration + "-controller" }

// ErrNoRecord means that the ConfigMap is empty, as the chart makes it.
var ErrNoRecord = errors.New("the controller has not written a record yet")

// Files are compressed texts, by a name that is made of their digest.
type Files map[string][]byte

// Add stores a text, and returns its key.
func (f Files) Add(text []byte) string {
	key := keyOf(text)
	if f[key] == nil {
		f[key] = pack(text)
	}
	return key
}

func keyOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8]) + ".gz"
}

// Text returns what Add stored.
func (f Files) Text(key string) ([]byte, error) {
	text, err := unpack(f[key])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return text, nil
}

func pack(text []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	// Writing to memory cannot fail.
	_, _ = writer.Write(text)
	_ = writer.Close()
	return packed.Bytes()
}

func unpack(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(reader, maxUnpacked+1))
	if len(text) > maxUnpacked {
		return nil, errors.New("it unpacks to more than 16 MiB")
	}
	return text, err
}

func (r *Revision) files() []string {
	if r == nil {
		return nil
	}
	return slices.DeleteFunc([]string{r.Text, r.Values, r.Helpers}, func(key string) bool { return key == "" })
}

// usedFiles returns the files that the revisions name, and their size.
func (r *Record) usedFiles() (used Files, size int) {
	used = Files{}
	for _, entry := range r.Templates {
		for _, key := range append(entry.Stable.files(), entry.Candidate.files()...) {
			if used[key] == nil {
				used[key] = r.Files[key]
				size += len(used[key])
			}
		}
	}
	return used, size
}

// Equal reports whether two records would be stored alike. Files are named by their content, so they follow.
func (r *Record) Equal(other *Record) bool { return bytes.Equal(r.json(), other.json()) }

func (r *Record) json() []byte {
	text, _ := json.MarshalIndent(r, "", " ") // Its types always encode.
	return text
}

// Store replaces a ConfigMap's content with the record.
func (r *Record) Store(configMap *corev1.ConfigMap) error {
	files, size := r.usedFiles()
	text := r.json()
	if size+len(text) <= maxConfigMap {
		configMap.Data = map[string]string{plainKey: string(text)}
		configMap.BinaryData = files
		return nil
	}
	files[packedKey] = pack(text)
	if size+len(files[packedKey]) > maxConfigMap {
		return errors.New("the record does not fit into a ConfigMap, as it lists too many workloads; injector rollout abort empties the lists")
	}
	configMap.Data = nil
	configMap.BinaryData = files
	return nil
}

// Read returns the record in a ConfigMap, ErrNoRecord, or why it cannot be trusted.
func Read(configMap *corev1.ConfigMap) (*Record, error) {
	if len(configMap.Data)+len(configMap.BinaryData) == 0 {
		return nil, ErrNoRecord
	}
	record := &Record{Files: maps.Clone(configMap.BinaryData)}
	text := []byte(configMap.Data[plainKey])
	var err error
	if len(text) == 0 && record.Files[packedKey] != nil {
		text, err = record.Files.Text(packedKey)
	}
	if err == nil {
		err = json.Unmarshal(text, record)
	}
	if err == nil {
		err = record.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the record in the ConfigMap %s is damaged: %w", configMap.Name, err)
	}
	return record, nil
}

func (r *Record) check() error {
	if r.Version != Version {
		return fmt.Errorf("it has version %d, and this release reads version %d", r.Version, Version)
	}
	if r.Templates == nil {
		return errors.New("it has no list of templates")
	}
	err := r.checkEntries()
	if err != nil {
		return err
	}
	used, _ := r.usedFiles()
	for key := range used {
		text, err := used.Text(key)
		if err != nil || keyOf(text) != key {
			return fmt.Errorf("its file %s is missing or altered", key)
		}
	}
	return nil
}

func (r *Record) checkEntries() error {
	changes := 0
	for _, name := range r.Names() {
		entry := r.Templates[name]
		err := entry.check()
		if err != nil {
			return fmt.Errorf("template %s: %w", name, err)
		}
		if entry.Change != nil {
			changes++
		}
	}
	if changes > 1 {
		return errors.New("several templates are being staged")
	}
	return nil
}

func (e *Entry) check() error {
	if e == nil || !slices.Contains(Phases(), e.Phase) {
		return errors.New("it has no known phase")
	}
	switch {
	case e.Candidate != nil && e.Plan == nil:
		return errors.New("its candidate has no plan")
	case (e.Stable != nil && e.Stable.Text == "") || (e.Candidate != nil && e.Candidate.Text == ""):
		return errors.New("a revision of it has no text")
	case e.Phase == Waiting && (e.Plan == nil || (e.Latest() == nil && e.Reason != reasonTooLarge)):
		return errors.New("it is waiting without a revision")
	case e.Change == nil && e.Phase == Progressing:
		return errors.New("it is progressing without a change")
	case e.Change == nil:
		return nil
	case e.Candidate == nil && (e.Change.Undo == "" || len(e.Change.Steps) > 0):
		return errors.New("its change has no candidate")
	}
	_, err := metav1.LabelSelectorAsSelector(e.Change.Plan.First)
	return err
}
