# A stand-in for clusters without Gardener. It stores any fields, and applies none of Gardener's defaults.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: shoots.core.gardener.cloud
spec:
  group: core.gardener.cloud
  scope: Namespaced
  names: {kind: Shoot, plural: shoots, singular: shoot}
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
            properties:
              provider:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  workers:
                    type: array
                    # Server-side apply then merges pools by name, as it does on Gardener.
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [name]
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      required: [name]
                      properties:
                        name: {type: string}
