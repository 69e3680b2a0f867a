package main

import (
	"fmt"
	"strings"
)

// marker is in a pod's app label, and becomes a new number in every request.
const marker = "00000000"

// A shape is the size of a pod.
type shape struct{ containers, variables int }

var (
	typical = shape{containers: 2, variables: 12}
	large   = shape{containers: 8, variables: 56}
	huge    = shape{containers: 80, variables: 56}
)

func list(count int, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

// pod returns one as a ReplicaSet makes it, with the API server's defaults and managedFields.
func (s shape) pod() string {
	container := func(i int) string {
		return fmt.Sprintf(`{"name":"app-%d","image":"registry.example.com/shop/app:1.8.2","ports":[{"containerPort":%d,"protocol":"TCP"}],"env":[%s],`+
			`"resources":{"limits":{"memory":"512Mi"},"requests":{"cpu":"250m","memory":"256Mi"}},`+
			`"volumeMounts":[{"name":"config","readOnly":true,"mountPath":"/etc/app"}],`+
			`"readinessProbe":{"httpGet":{"path":"/ready","port":8080,"scheme":"HTTP"},"timeoutSeconds":1,"periodSeconds":10,"successThreshold":1,"failureThreshold":3},`+
			`"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File","imagePullPolicy":"IfNotPresent"}`,
			i, 8080+i, list(s.variables, func(j int) string { return fmt.Sprintf(`{"name":"SETTING_%d","value":"a value of usual length"}`, j) }))
	}
	managed := func(i int) string {
		return fmt.Sprintf(`"k:{\"name\":\"app-%d\"}":{".":{},"f:env":{".":{},%s},"f:image":{},"f:name":{},"f:resources":{".":{},"f:limits":{},"f:requests":{}}}`,
			i, list(s.variables, func(j int) string {
				return fmt.Sprintf(`"k:{\"name\":\"SETTING_%d\"}":{".":{},"f:name":{},"f:value":{}}`, j)
			}))
	}
	return `{"kind":"Pod","apiVersion":"v1","metadata":{"generateName":"web-7c9d8b5f64-","namespace":"shop",` +
		`"labels":{"app":"web-` + marker + `","pod-template-hash":"7c9d8b5f64","team":"shop"},"annotations":{"prometheus.io/scrape":"true"},` +
		`"ownerReferences":[{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"web-7c9d8b5f64","uid":"5b0f4d0e-6a43-4d0b-9f0a-3c1e2b7a9d11","controller":true}],` +
		`"managedFields":[{"manager":"kube-controller-manager","operation":"Update","apiVersion":"v1","fieldsType":"FieldsV1",` +
		`"fieldsV1":{"f:spec":{"f:containers":{` + list(s.containers, managed) + `}}}}]},` +
		`"spec":{"volumes":[{"name":"config","configMap":{"name":"web","defaultMode":420}}],"containers":[` + list(s.containers, container) + `],` +
		`"restartPolicy":"Always","terminationGracePeriodSeconds":30,"dnsPolicy":"ClusterFirst","serviceAccountName":"default","securityContext":{},` +
		`"schedulerName":"default-scheduler","enableServiceLinks":true},"status":{}}`
}

func reviewOf(pod string) []byte {
	return []byte(`{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"uid":"0c6f1a52-93d7-4c58-8a41-7e2d5b6f9a30",` +
		`"kind":{"group":"","version":"v1","kind":"Pod"},"resource":{"group":"","version":"v1","resource":"pods"},"namespace":"shop","operation":"CREATE",` +
		`"userInfo":{"username":"system:serviceaccount:kube-system:replicaset-controller","groups":["system:serviceaccounts","system:authenticated"]},` +
		`"object":` + pod + `,"oldObject":null,"dryRun":false,"options":{"kind":"CreateOptions","apiVersion":"meta.k8s.io/v1"}}}`)
}
