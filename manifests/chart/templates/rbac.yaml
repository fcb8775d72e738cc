{{- define "shoot-admission.binding" -}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .Values.name }}}
subjects:
- {kind: ServiceAccount, name: {{ .Values.name }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
{{- if ne .Values.topology "runtime" }}
{{- $selfManaged := eq .Values.certificates.mode "self-managed" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "shoot-admission.clusterMetadata" . | nindent 2 }}
rules:
- apiGroups: [core.gardener.cloud]
  resources: [cloudprofiles, namespacedcloudprofiles]
  verbs: [get, list, watch]
{{- if $selfManaged }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [{{ .Values.name }}]
  verbs: [get, patch]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "shoot-admission.clusterMetadata" . | nindent 2 }}
{{ include "shoot-admission.binding" (dict "kind" "ClusterRole" "Values" .Values "Release" .Release) }}
{{- if $selfManaged }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ .Values.name }}-certificates]
  verbs: [get, update]
# RBAC cannot limit `create` to a name.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
{{ include "shoot-admission.binding" (dict "kind" "Role" "Values" .Values "Release" .Release) }}
{{- end }}
{{- end }}
