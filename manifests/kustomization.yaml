# The chart's defaults, without Helm. Point `images` at your registry.
# policy.yaml is applied on its own, so that `kubectl delete -k` leaves it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- rbac.yaml
- config.yaml
- deployment.yaml
- service.yaml
- webhooks.yaml
images:
- {name: shoot-admission, newName: shoot-admission}
# The pods read their configuration from their template, so an edit of config.yaml makes a new ReplicaSet.
replacements:
- source: {kind: ConfigMap, name: shoot-admission, fieldPath: "data.[config.yaml]"}
  targets:
  - select: {kind: Deployment}
    fieldPaths: ["spec.template.metadata.annotations.[shoot-admission/config.yaml]"]
