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
  provider:
    type: aws
    workers:
    - name: system
      machine: {type: m6i.large}
      minimum: 3
      maximum: 6
      zones: [us-west-1a, us-west-1c]
      annotations: {shoot-admission/ha: "true"}
