apiVersion: v2
name: injector
description: An admission webhook that adds sidecars, volumes and environment variables to pods from templates
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
keywords: [sidecar, admission, webhook, injection]
