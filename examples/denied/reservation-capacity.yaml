# The reservation leaves no memory for pods.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: reservation-capacity
  namespace: garden-demo
spec:
  cloudProfile: {name: example}
  region: eu-west-1
  provider:
    type: aws
    workers:
    - name: system
      machine: {type: t3.small}
      minimum: 3
      maximum: 6
      maxSurge: 3
      zones: [eu-west-1a, eu-west-1b, eu-west-1c]
      kubernetes:
        kubelet:
          kubeReserved: {memory: 2Gi}
