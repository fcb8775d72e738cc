# The pod range has room for two nodes.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: network-capacity
  namespace: garden-demo
spec:
  cloudProfile: {name: example}
  region: eu-west-1
  credentialsBindingName: account
  kubernetes: {version: 1.34.3}
  networking:
    type: calico
    pods: 100.64.0.0/23
  provider:
    type: aws
    workers:
    - name: system
      machine: {type: m6i.large}
      minimum: 3
      maximum: 6
      maxSurge: 3
      zones: [eu-west-1a, eu-west-1b, eu-west-1c]
      volume: {type: gp3, size: 50Gi}
