package validity

// A variable's source must name a key that can exist. One that is read from a
// file needs an emptyDir volume to read it from.

import (
	"k8s.io/apimachinery/pkg/util/validation"
)

var (
	variableName = checked(VariableName)

	keyOfObject = object(members{
		"key": scalar(format("must be letters, digits, '-', '_' and '.', and cannot be '.' or start with '..'", validation.IsConfigMapKey)),
	}, needs("name", "key"))

	variable = object(members{"valueFrom": object(members{
		"configMapKeyRef":  keyOfObject,
		"secretKeyRef":     keyOfObject,
		"fieldRef":         fieldOfPod(variableFields),
		"resourceFieldRef": resourceOfContainer(),
		"fileKeyRef": object(members{
			"key":  scalar(variableName),
			"path": scalar(noBacksteps),
		}, needs("key", "path", "volumeName")).about(aboutEnvFiles),
	})})

	variableSource = object(members{
		"prefix":       scalar(unlessEmpty(variableName)),
		"configMapRef": object(nil, needs("name")),
		"secretRef":    object(nil, needs("name")),
	})
)

func envFilesAreEmptyDirs(p pod) *conflict {
	volumes := byName(p.spec.Get("volumes"))
	return p.eachContainer(func(c container) *conflict {
		for _, variable := range c.Get("env").Items() {
			name := variable.Get("valueFrom", "fileKeyRef", "volumeName")
			if name != nil && !isEmptyDir(volumes[name.Str()]) {
				found := clash("the volumeName of a fileKeyRef must be that of an emptyDir volume of the pod",
					c.party("env").only(variable), podField("spec.volumes").only(volumes[name.Str()]))
				return found.because("it is " + quote(name))
			}
		}
		return nil
	})
}
