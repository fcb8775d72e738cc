# An ARM pool with a value of its own, and a GPU pool that the profile has an override for.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: inference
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
    - name: system
      machine: {type: m6i.large}
      minimum: 3
      maximum: 6
      maxSurge: 3
      zones: [eu-west-1a, eu-west-1b, eu-west-1c]
      volume: {type: gp3, size: 50Gi}
    - name: arm
      machine: {type: m7g.xlarge, architecture: arm64}
      minimum: 1
      maximum: 4
      zones: [eu-west-1a]
      volume: {type: gp3, size: 50Gi}
      kubernetes:
        kubelet:
          kubeReserved: {cpu: 200m}
    - name: gpu
      machine: {type: g5.2xlarge}
      minimum: 0
      maximum: 2
      zones: [eu-west-1a, eu-west-1b]
      volume: {type: gp3, size: 50Gi}
      systemComponents: {allow: false}
