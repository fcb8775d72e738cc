apiVersion: v2
name: shoot-admission
description: Sizes the kubelet reservations of Gardener Shoots, and rejects worker pools that cannot work
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
