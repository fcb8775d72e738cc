# For the runtime cluster of a landscape. `make chart` and `make image` publish what it names.
apiVersion: operator.gardener.cloud/v1alpha1
kind: Extension
metadata:
  name: shoot-admission
spec:
  deployment:
    admission:
      runtimeCluster:
        helm:
          ociRepository:
            ref: registry.example/charts/shoot-admission:0.1.0
      virtualCluster:
        helm:
          ociRepository:
            ref: registry.example/charts/shoot-admission:0.1.0
      values:
        image:
          repository: registry.example/shoot-admission
        featureGates:
          # Only new pools get values. No stored pool changes.
          KubeReservedDefaults: true
