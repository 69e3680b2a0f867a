apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
resolvConf: /run/node/config/resolv.conf
volumePluginDir: /run/node/volume-plugins

# Only the node's own network can reach the kubelet.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}

# The machine is not the kubelet's to manage.
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
# Without cgroups, the kubelet of 1.34 takes a restarted sidecar's memory limit for a resize, and panics.
featureGates: {InPlacePodVerticalScaling: false}

# Many tests start pods at once.
maxPods: 250
registryPullQPS: 0
serializeImagePulls: false
# A change of a mounted Secret or ConfigMap would otherwise take a minute to arrive.
syncFrequency: 10s
