# A stand-in for clusters without Gardener. It stores any fields, and applies none of Gardener's defaults.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: seeds.core.gardener.cloud
spec:
  group: core.gardener.cloud
  scope: Cluster
  names: {kind: Seed, plural: seeds, singular: seed}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
