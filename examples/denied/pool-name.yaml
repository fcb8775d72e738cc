# A name of more than 15 characters.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: pool-name
  namespace: garden-demo
spec:
  cloudProfile: {name: example}
  region: eu-west-1
  credentialsBindingName: account
  kubernetes: {version: 1.34.3}
  networking: {type: calico}
  provider:
    type: aws
    workers:
    - name: system-components
      machine: {type: m6i.large}
      minimum: 3
      maximum: 6
      maxSurge: 3
      zones: [eu-west-1a, eu-west-1b, eu-west-1c]
      volume: {type: gp3, size: 50Gi}
