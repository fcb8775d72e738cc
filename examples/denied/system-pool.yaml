# The only pool can scale to zero.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: system-pool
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
      minimum: 0
      maximum: 6
      zones: [eu-west-1a]
      volume: {type: gp3, size: 50Gi}
