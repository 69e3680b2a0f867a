package e2e

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/settings"
	"github.com/injector/injector/internal/testbed/programs"
)

func TestReleasePublishesTheSettingsThatItRunsWith(t *testing.T) {
	t.Parallel()
	config := tempFile(t, "config.yaml", "allowed-images: [example.com, example.org]\nlabel: beaten-by-the-flag\n")
	r := sharedCluster(t).installRelease(t,
		"--set=extraArgs={--config="+config+",--exclude-namespaces=first,--exclude-namespaces=second}",
		`--set-json=extraEnv=[{"name": "INJECTOR_ALLOWED_IMAGES_MODE", "value": "warn"}]`)
	awaitPublished := func(want string) {
		t.Helper()
		eventually(t, "the settings", func() error {
			var configMap corev1.ConfigMap
			must(t, r.api.Get(t.Context(), client.ObjectKey{Namespace: r.Namespace, Name: settings.ConfigMapName(r.Name)}, &configMap))
			s, err := settings.Read(&configMap)
			if s == nil {
				return errors.Join(err, errors.New("there are none"))
			}
			return contains(fmt.Sprintln(s.Prefix, s.Label, s.ExcludeNamespaces, s.AllowedImages, s.AllowedImagesMode, s.CASecret), want)
		})
	}
	want := fmt.Sprintf("sidecar.injector %[1]s [kube-system kube-node-lease %[1]s first second] [example.com example.org] warn %[1]s-ca", r.Name)
	awaitPublished(want)

	// Helm leaves them alone, and they outlast the replicas until others are ready.
	r.killReplicas()
	must(t, r.upgrade(t, "--set=allowedImages={example.net}"))
	awaitPublished(want)
	r.startReplicas(t, 1)
	awaitPublished("[example.net] deny")
}

func TestChangeOfPrefixLeavesOldReplicasWithoutTemplates(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", sidecarNamed("shipper")))
	must(t, r.upgrade(t, "--set=prefix=new.example.com"))
	r.awaitContainers(t, r.apps, "app")
	r.replicas[0].awaitSample(t, "injector_templates_loaded 0")

	r.killReplicas()
	r.startReplicas(t, 1)
	r.awaitContainers(t, r.apps, "app", "shipper")
	pod := plainPod(r.apps)
	pod.Annotations = map[string]string{"sidecar.injector/inject": "false"}
	same(t, "a pod with the old opt-out", containerNames(r.admit(t, r.apps, pod, client.DryRunAll)), []string{"app", "shipper"})
}

func TestReadersRunExplainAndStatusInTheirOwnNamespace(t *testing.T) {
	t.Parallel()
	team := uniqueName("team")
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", sidecarNamed("shipper")))
	r.create(t, r.apps, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: example.com/app:1}]}}}}`)
	pod := r.awaitPods(t, r.apps, client.MatchingLabels{"app": "web"}, 1)[0]
	r.kubectl(t, "-n", r.apps, "create", "rolebinding", "view", "--clusterrole=view", "--group="+team)

	kubeconfig, err := clientcmd.LoadFromFile(r.Kubeconfig)
	must(t, err)
	for _, user := range kubeconfig.AuthInfos {
		user.Impersonate, user.ImpersonateGroups = "developer", []string{team}
	}
	path := tempFile(t, "kubeconfig", "")
	must(t, clientcmd.WriteToFile(*kubeconfig, path))
	asTeam := func(args ...string) (output, error) {
		return r.tryInjector(t, append(args, "--kubeconfig="+path, "--injector-namespace="+r.Namespace, "-n", r.apps)...)
	}
	_, err = asTeam("explain", "pod/"+pod.Name)
	must(t, refused(err, "list"))

	must(t, r.upgrade(t, "--set=readers.groups={"+team+"}"))
	eventually(t, "the team to read its status", func() error {
		out, err := asTeam("status")
		return errors.Join(err, contains(out.stdout, "web", "current"))
	})
	out, err := asTeam("explain", "pod/"+pod.Name)
	must(t, err)
	must(t, contains(out.stdout, "logs"))
	same(t, "notes on lacking permissions", out.stderr, "")

	_, err = r.try(t, programs.Kubectl, "--kubeconfig="+path, "-n", r.Namespace, "get", "secret", r.Name+"-ca")
	must(t, refused(err, "forbidden"))
}
