# One node cannot serve two zones.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: maximum-zones
  namespace: garden-demo
spec:
  cloudProfile:
    name: example
  region: eu-west-1
  credentialsBindingName: account
  kubernetes: {version: 1.34.3}
  networking: {type: calico}
  provider:
    type: aws
    workers:
    - name: system
      machine: {type: m6i.large}
      minimum: 1
      maximum: 1
      zones: [eu-west-1a, eu-west-1b]
      volume: {type: gp3, size: 50Gi}
