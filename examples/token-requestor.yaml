# For plain Helm in a landscape; apply it to the runtime cluster. Gardener's token requestor makes the ServiceAccount
# in the virtual garden, and keeps a token for it in this Secret.
apiVersion: v1
kind: Secret
metadata:
  name: shoot-admission-access
  namespace: garden
  labels:
    resources.gardener.cloud/purpose: token-requestor
    resources.gardener.cloud/class: shoot
  annotations:
    serviceaccount.resources.gardener.cloud/name: shoot-admission
    serviceaccount.resources.gardener.cloud/namespace: garden
