{{- define "shoot-admission.rolloutLabels" -}}
app.kubernetes.io/name: shoot-admission-rollout
app.kubernetes.io/instance: {{ .Values.name }}
{{- end }}

{{- if .Values.rollout.enabled }}
{{- $topology := include "shoot-admission.topology" . }}
{{- $name := print .Values.name "-rollout" }}
{{- $account := dict "name" $name "namespace" .Release.Namespace }}
{{- $labels := include "shoot-admission.rolloutLabels" . | fromYaml | toJson }}
{{- $metadata := dict "name" $name "namespace" .Release.Namespace "labels" (fromJson $labels) | toJson }}
{{- if ne $topology "runtime" }}
{{- if and .Values.serviceAccount.create (not .Values.rollout.tokenSecret) }}
apiVersion: v1
kind: ServiceAccount
metadata: {{ $metadata }}
---
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $name }}, labels: {{ $labels }}}
rules:
- apiGroups: [core.gardener.cloud]
  resources: [cloudprofiles, namespacedcloudprofiles]
  verbs: [get]
- apiGroups: [core.gardener.cloud]
  resources: [shoots]
  verbs: [get, list{{ if .Values.rollout.apply }}, patch{{ end }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}, labels: {{ $labels }}}
{{ include "shoot-admission.binding" (dict "kind" "ClusterRole" "name" $name "account" $account) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{ $metadata }}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [shoot-admission-rollout]
  verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{ $metadata }}
{{ include "shoot-admission.binding" (dict "kind" "Role" "name" $name "account" $account) }}
{{- end }}
{{- if ne $topology "garden" }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{ $metadata }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels:
        {{- include "shoot-admission.rolloutLabels" . | nindent 8 }}
        {{- include "shoot-admission.podLabels" . | indent 8 }}
      annotations:
        {{- include "shoot-admission.podAnnotations" . | nindent 8 }}
    spec:
      {{- if eq $topology "runtime" }}
      automountServiceAccountToken: false
      {{- else }}
      serviceAccountName: {{ $name }}
      {{- end }}
      {{- include "shoot-admission.pod" . | nindent 6 }}
      containers:
      - name: rollout
        {{- include "shoot-admission.container" . | nindent 8 }}
        args:
        - rollout
        - --config=/etc/shoot-admission/config/config.yaml
        - --every={{ .Values.rollout.every }}
        - --metrics-port=8080
        - --lease-namespace={{ include "shoot-admission.gardenNamespace" . }}
        {{- if .Values.rollout.apply }}
        - --apply
        {{- end }}
        {{- range .Values.rollout.args }}
        - {{ quote . }}
        {{- end }}
        {{- if eq $topology "runtime" }}
        # With this set, gardener-operator does not mount the webhook's credentials here.
        env:
        - {name: GARDEN_KUBECONFIG, value: {{ include "shoot-admission.gardenPath" . }}/kubeconfig}
        {{- end }}
        ports:
        - {name: metrics, containerPort: 8080}
        resources: {{ toJson .Values.rollout.resources }}
        volumeMounts:
        - {name: config, mountPath: /etc/shoot-admission/config, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- if eq $topology "runtime" }}
        - {name: garden, mountPath: {{ include "shoot-admission.gardenPath" . }}, readOnly: true}
        {{- end }}
      volumes:
      {{- include "shoot-admission.configVolume" . | nindent 6 }}
      - name: tmp
        emptyDir: {medium: Memory, sizeLimit: 16Mi}
      {{- if eq $topology "runtime" }}
      {{- $kubeconfig := required "the rollout in a runtime cluster needs rollout.kubeconfigSecret" .Values.rollout.kubeconfigSecret }}
      {{- include "shoot-admission.gardenVolume" (dict "kubeconfig" $kubeconfig "token" .Values.rollout.tokenSecret) | nindent 6 }}
      {{- end }}
{{- end }}
{{- end }}
