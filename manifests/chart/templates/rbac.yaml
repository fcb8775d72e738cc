{{- define "shoot-admission.binding" -}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name }}}
subjects:
- {kind: ServiceAccount, name: {{ .account.name }}, namespace: {{ .account.namespace | quote }}}
{{- end }}
{{- if ne (include "shoot-admission.topology" .) "runtime" }}
{{- $selfManaged := eq .Values.certificates.mode "self-managed" }}
{{- $extension := include "shoot-admission.extension" . }}
{{- $account := dict "name" .Values.name "namespace" .Release.Namespace }}
{{- if $extension }}
{{- $account = .Values.gardener.virtualCluster.serviceAccount }}
{{- else if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
---
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "shoot-admission.clusterMetadata" . | nindent 2 }}
rules:
- apiGroups: [core.gardener.cloud]
  resources: [cloudprofiles, namespacedcloudprofiles]
  verbs: [get, list, watch]
{{- if or $selfManaged $extension }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [{{ .Values.name }}]
  verbs: [get, patch{{ if $extension }}, create, update{{ end }}]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "shoot-admission.clusterMetadata" . | nindent 2 }}
{{ include "shoot-admission.binding" (dict "kind" "ClusterRole" "name" .Values.name "account" $account) }}
{{- if or $selfManaged $extension }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
rules:
{{- if $extension }}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ .Values.name }}-webhooks]
  verbs: [get]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
{{- end }}
{{- if $selfManaged }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ .Values.name }}-certificates]
  # It is created by a server-side apply, which is a patch, and which `resourceNames` does limit.
  verbs: [get, create, patch, update]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
{{ include "shoot-admission.binding" (dict "kind" "Role" "name" .Values.name "account" $account) }}
{{- end }}
{{- end }}
