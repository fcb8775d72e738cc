# Rendered from the chart by `make generate`. Do not edit.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: shoot-admission
  labels:
    app.kubernetes.io/name: shoot-admission
    app.kubernetes.io/instance: shoot-admission
webhooks:
- name: reservations.shoot-admission.gardener.cloud
  # Ignore would let an update drop the injected values during an outage, and so replace nodes.
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 10
  clientConfig:
    service: {name: shoot-admission, namespace: "shoot-admission", path: /mutate, port: 443}
  rules:
  - apiGroups: [core.gardener.cloud]
    apiVersions: [v1beta1]
    operations: [CREATE, UPDATE]
    resources: [shoots]
  matchConditions:
  - name: spec-or-our-annotations-change
    expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      ['shoot-admission/reservations', 'shoot-admission/refresh'].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: shoot-admission
  labels:
    app.kubernetes.io/name: shoot-admission
    app.kubernetes.io/instance: shoot-admission
webhooks:
- name: shoots.shoot-admission.gardener.cloud
  failurePolicy: Fail
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 10
  clientConfig:
    service: {name: shoot-admission, namespace: "shoot-admission", path: /validate, port: 443}
  rules:
  - apiGroups: [core.gardener.cloud]
    apiVersions: [v1beta1]
    operations: [CREATE, UPDATE]
    resources: [shoots]
  matchConditions:
  - name: spec-changes
    expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
- name: profiles.shoot-admission.gardener.cloud
  # An unreadable override that slips through is skipped, so profiles need not wait for the webhook.
  failurePolicy: Ignore
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 10
  clientConfig:
    service: {name: shoot-admission, namespace: "shoot-admission", path: /validate, port: 443}
  rules:
  - apiGroups: [core.gardener.cloud]
    apiVersions: [v1beta1]
    operations: [CREATE, UPDATE]
    resources: [cloudprofiles, namespacedcloudprofiles]
