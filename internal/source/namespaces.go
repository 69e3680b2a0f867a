package source

import (
	"fmt"
	"os"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
)

// NamespaceFile returns a cluster that also has the Namespaces and ServiceAccounts in a file.
// An empty path stands for no file.
func NamespaceFile(cluster inject.Cluster, path string) (inject.Cluster, error) {
	if path == "" {
		return cluster, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return cluster, err
	}
	file, err := manifest.Parse(path, data)
	if err != nil {
		return cluster, err
	}
	objects, err := file.Objects()
	if err != nil {
		return cluster, err
	}
	cluster, err = cluster.With(objects)
	if err == nil && len(objects) > 0 && len(cluster.Namespaces)+len(cluster.ServiceAccounts) == 0 {
		err = fmt.Errorf("%s: this manifest has no Namespace and no ServiceAccount", path)
	}
	return cluster, err
}
