// Package podspec knows what Kubernetes does with a pod's fields. It has three parts.
//
// A Type says which fields there are, and when the API server takes two values to be the same:
// the quantities 1000m and 1, for example.
//
// A Table has a row for each field that is more than one whole value. The row says how the field
// merges, and what the API server fills in before or after it calls a webhook.
//
// A PodTemplate is the one model of the pod that a workload will make next, as that pod reaches the
// webhook: the template, what its controller adds, and the API server's defaults.
package podspec
