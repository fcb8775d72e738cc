# An HA pool in a region with two zones.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: ha-zones
  namespace: garden-demo
spec:
  cloudProfile:
    name: example
  region: us-west-1
  credentialsBindingName: account
  kubernetes: {version: 1.34.3}
  networking: {type: calico}
  provider:
    type: aws
    workers:
    - name: system
      machine: {type: m6i.large}
      minimum: 3
      maximum: 6
      zones: [us-west-1a, us-west-1c]
      volume: {type: gp3, size: 50Gi}
      annotations: {shoot-admission/ha: "true"}
