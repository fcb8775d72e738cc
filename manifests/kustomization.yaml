# The chart's defaults, without Helm. Point `images` at your registry.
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
