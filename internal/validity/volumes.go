package validity

// Each source of a volume has fields that it cannot do without. Those that
// make files are in files.go, and the claim of an ephemeral volume in ephemeral.go.

import (
	"net"
	"path"
	"regexp"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

var (
	unitNumber = scalar(between(0, 255))
	reference  = object(nil, needs("name"))
	iscsiName  = scalar(text("must be an iSCSI name, such as iqn.2026-01.com.example:disk",
		regexp.MustCompile(`^(iqn\.\d{4}-\d{2}\.[^:]+:\S+|eui.[[:alnum:]]{16}|naa.[[:alnum:]]{32})$`).MatchString))

	volume = object(members{
		"configMap":   filesOfObject("name"),
		"secret":      filesOfObject("secretName"),
		"downwardAPI": object(members{"defaultMode": fileMode, "items": list(downwardFile)}),
		"projected":   projected,

		"emptyDir": object(members{"sizeLimit": scalar(notNegativeAmount)}),
		"hostPath": object(members{
			"path": scalar(noBacksteps),
			"type": scalar(unlessEmpty(oneOf("BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"))),
		}, needs("path")),
		"image": object(nil, needs("reference")),

		"ephemeral":             ephemeral,
		"persistentVolumeClaim": object(nil, needs("claimName")).about(aboutVolumeClaims),
		"csi": object(members{
			"driver":               scalar(text("must be up to 63 letters, digits, '-' and '.', with a letter or digit at each end", isDriverName)),
			"nodePublishSecretRef": reference,
		}, needs("driver")),

		"fc":    object(members{"lun": unitNumber}, exactlyOne("targetWWNs", "wwids"), targetsNeedLUN),
		"iscsi": object(members{"iqn": iscsiName, "initiatorName": iscsiName, "lun": unitNumber}, needs("targetPortal", "iqn"), chapNeedsSecret),
		"nfs":   object(members{"path": scalar(text("must be an absolute path", path.IsAbs))}, needs("server", "path")),

		// These are deprecated, and most have lost their drivers.
		"awsElasticBlockStore": object(members{"partition": unitNumber}, needs("volumeID")),
		"azureDisk": object(members{
			"cachingMode": scalar(oneOf("None", "ReadOnly", "ReadWrite")),
			"kind":        scalar(oneOf("Dedicated", "Managed", "Shared")),
		}, needs("diskName", "diskURI"), diskURIFitsKind),
		"azureFile":            object(nil, needs("secretName", "shareName")),
		"cephfs":               object(nil, needs("monitors")),
		"cinder":               object(members{"secretRef": reference}, needs("volumeID")),
		"flexVolume":           object(members{"options": dictionary(flexOption)}, needs("driver")),
		"flocker":              object(members{"datasetName": scalar(without("/"))}, exactlyOne("datasetName", "datasetUUID")),
		"gcePersistentDisk":    object(members{"partition": unitNumber}, needs("pdName")),
		"gitRepo":              object(members{"directory": scalar(relativePath)}, needs("repository")),
		"glusterfs":            object(nil, needs("endpoints", "path")),
		"photonPersistentDisk": object(nil, needs("pdID")),
		"portworxVolume":       object(nil, needs("volumeID")),
		"quobyte":              quobyte,
		"rbd":                  object(nil, needs("monitors", "image")),
		"scaleIO":              object(nil, needs("gateway", "system", "volumeName")),
		"storageos":            storageOS,
		"vsphereVolume":        object(nil, needs("volumePath")),
	})

	quobyte = object(members{
		"registry": scalar(text("must be HOST:PORT, or several with commas", isAddressList)),
		"tenant":   scalar(text("must be up to 64 characters", func(tenant string) bool { return len(tenant) <= 64 })),
	}, needs("registry", "volume"))

	storageOS = object(members{
		"secretRef":       reference,
		"volumeName":      scalar(dnsLabel),
		"volumeNamespace": scalar(unlessEmpty(dnsLabel)),
	}, needs("volumeName"))

	reservedOption = scalar(refused("the options under kubernetes.io and k8s.io are reserved"))
)

// isEmptyDir is also true of a volume with only a name, which the API server makes one.
func isEmptyDir(volume *jsontree.Node) bool {
	return volume.Get("emptyDir") != nil || volume.Len() == 1
}

func isDriverName(name string) bool {
	return len(name) <= 63 && isSubdomain(strings.ToLower(name))
}

func isAddressList(addresses string) bool {
	for address := range strings.SplitSeq(addresses, ",") {
		_, _, err := net.SplitHostPort(address)
		if err != nil {
			return false
		}
	}
	return true
}

func targetsNeedLUN(source *jsontree.Node) *flaw {
	if isSet(source.Get("targetWWNs")) && source.Get("lun") == nil {
		return at("lun", "is required with targetWWNs")
	}
	return nil
}

func chapNeedsSecret(source *jsontree.Node) *flaw {
	usesCHAP := source.Get("chapAuthDiscovery").Bool() || source.Get("chapAuthSession").Bool()
	if usesCHAP && source.Get("secretRef") == nil {
		return at("secretRef", "is required for CHAP")
	}
	return nil
}

func diskURIFitsKind(source *jsontree.Node) *flaw {
	prefix := "https://"
	if source.Get("kind").Str() == "Managed" {
		prefix = "/subscriptions/"
	}
	if !strings.HasPrefix(source.Get("diskURI").Str(), prefix) {
		return at("diskURI", "must start with "+prefix+" for this kind of disk")
	}
	return nil
}

func flexOption(key string) *shape {
	domain, _, _ := strings.Cut("."+strings.ToLower(key), "/")
	if strings.HasSuffix(domain, ".kubernetes.io") || strings.HasSuffix(domain, ".k8s.io") {
		return reservedOption
	}
	return nil
}
