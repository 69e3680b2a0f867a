// Package e2e tests the built binary and the chart against a real etcd,
// kube-apiserver and kube-controller-manager on loopback.
//
// The harness is in main_test.go, cluster_test.go, server_test.go and
// installation_test.go. Go's test cache does not see the binary's sources, so
// run these tests with -count=1.
package e2e
