apiVersion: v1
kind: Namespace
metadata:
  name: shoot-admission
  labels:
    pod-security.kubernetes.io/enforce: restricted
