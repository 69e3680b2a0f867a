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
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Version is the format of the record's ConfigMap:
//
//	data:
//	  record.json: the Record
//	  candidates: the templates that have a candidate, for the chart to read
//	binaryData:
//	  DIGEST.gz: a template, the shared values or the helpers
//
// A text is stored once, however many revisions have it. A record.json that is too long for the
// room that the texts leave is binaryData's record.json.gz instead. During a handover,
// record.json has format 1, and the Record is in record-2.json.
const Version = 2

const (
	recordKey     = "record.json"
	handoverKey   = "record-2.json"
	candidatesKey = "candidates"
	packedSuffix  = ".gz"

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
	return hex.EncodeToString(sum[:8]) + packedSuffix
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
func (r *Record) Equal(other *Record) bool {
	// Its types always encode.
	ours, _ := json.Marshal(r)
	theirs, _ := json.Marshal(other)
	return bytes.Equal(ours, theirs)
}

func encode[T *Record | recordV1](record T) []byte {
	text, _ := json.MarshalIndent(record, "", " ") // Its types always encode.
	return text
}

// Store replaces a ConfigMap's content with the record.
func (r *Record) Store(configMap *corev1.ConfigMap) error {
	documents := map[string][]byte{recordKey: encode(r)}
	if r.Handover {
		documents = map[string][]byte{recordKey: encode(r.asV1()), handoverKey: encode(r)}
	}
	data := map[string]string{}
	if names := r.Candidates(); len(names) > 0 {
		data[candidatesKey] = strings.Join(names, ", ")
	}
	files, size := r.usedFiles()
	size += len(data[candidatesKey])
	isShort := size+len(documents[recordKey])+len(documents[handoverKey]) <= maxConfigMap
	for key, text := range documents {
		if isShort {
			data[key] = string(text)
		} else {
			files[key+packedSuffix] = pack(text)
			size += len(files[key+packedSuffix])
		}
	}
	if size > maxConfigMap {
		return errors.New("the record does not fit into a ConfigMap, as it lists too many workloads; injector rollout abort empties the lists")
	}
	configMap.Data, configMap.BinaryData = data, files
	return nil
}

// Read returns the record in a ConfigMap, ErrNoRecord, or why it cannot be trusted.
func Read(configMap *corev1.ConfigMap) (*Record, error) {
	if len(configMap.Data)+len(configMap.BinaryData) == 0 {
		return nil, ErrNoRecord
	}
	record, err := decode(configMap)
	if err == nil {
		record.Files = maps.Clone(configMap.BinaryData)
		err = record.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the record in the ConfigMap %s is damaged: %w", configMap.Name, err)
	}
	return record, nil
}

func decode(configMap *corev1.ConfigMap) (*Record, error) {
	text, err := document(configMap, handoverKey)
	if len(text) == 0 && err == nil {
		text, err = document(configMap, recordKey)
	}
	var format struct{ Version int }
	if err == nil {
		err = json.Unmarshal(text, &format)
	}
	switch {
	case err != nil:
		return nil, err
	case format.Version == 1:
		return readV1(text)
	case format.Version != Version:
		return nil, fmt.Errorf("it has version %d, and this release reads versions 1 and %d", format.Version, Version)
	}
	record := new(Record)
	return record, json.Unmarshal(text, record)
}

// document returns a key's text, whether that is stored plain or packed.
func document(configMap *corev1.ConfigMap, key string) ([]byte, error) {
	if configMap.Data[key] == "" && configMap.BinaryData[key+packedSuffix] != nil {
		return Files(configMap.BinaryData).Text(key + packedSuffix)
	}
	return []byte(configMap.Data[key]), nil
}
