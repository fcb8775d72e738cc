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
{{- /* gardener-operator gives each workload the Extension's account. With that, this one acts as its own. */}}
{{- $impersonates := and (include "shoot-admission.extension" .) (not .Values.rollout.kubeconfigSecret) }}
{{- $mountsKubeconfig := and (eq $topology "runtime") (not $impersonates) }}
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
- apiGroups: [core.gardener.cloud]
  resources: [seeds]
  verbs: [get, list]
{{- if .Values.rollout.apply }}
# To see a Shoot's pods before it starts. Whoever may change a Shoot can do more than that.
- apiGroups: [core.gardener.cloud]
  resources: [shoots/viewerkubeconfig]
  verbs: [create]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- end }}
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
{{- if $impersonates }}
{{- $metadata := dict "name" (print $name "-impersonation") "namespace" .Release.Namespace "labels" (fromJson $labels) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{ toJson $metadata }}
rules:
- apiGroups: [""]
  resources: [serviceaccounts]
  resourceNames: [{{ $name }}]
  verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{ toJson $metadata }}
{{ include "shoot-admission.binding" (dict "kind" "Role" "name" $metadata.name "account" .Values.gardener.virtualCluster.serviceAccount) }}
{{- end }}
{{- end }}
{{- if eq $topology "runtime" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ $labels }}
  annotations:
    {{- include "shoot-admission.scrapedPort" 8080 | nindent 4 }}
spec:
  clusterIP: None
  selector: {{ $labels }}
  ports:
  - {name: metrics, port: 8080}
{{- end }}
{{- if ne $topology "garden" }}
---
{{- /* Without Gardener's high-availability label: that would make two of it, and one holds the Lease. */}}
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
        {{- if and (eq $topology "runtime") .Values.rollout.apply }}
        {{- /* For the Shoots' own API servers. */}}
        networking.gardener.cloud/to-public-networks: allowed
        networking.gardener.cloud/to-private-networks: allowed
        {{- end }}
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
        {{- if $impersonates }}
        - --as={{ include "shoot-admission.rolloutAccount" . }}
        {{- end }}
        {{- $env := .Values.extraEnv | default list }}
        {{- if $mountsKubeconfig }}
        {{- /* With this set, gardener-operator does not mount the webhook's credentials here. */}}
        {{- $env = prepend $env (dict "name" "GARDEN_KUBECONFIG" "value" (print (include "shoot-admission.gardenPath" .) "/kubeconfig")) }}
        {{- end }}
        {{- with $env }}
        env: {{ toJson . }}
        {{- end }}
        ports:
        - {name: metrics, containerPort: 8080}
        resources: {{ toJson .Values.rollout.resources }}
        volumeMounts:
        {{- include "shoot-admission.mounts" . | nindent 8 }}
        {{- if $mountsKubeconfig }}
        - {name: garden, mountPath: {{ include "shoot-admission.gardenPath" . }}, readOnly: true}
        {{- end }}
      volumes:
      {{- include "shoot-admission.volumes" . | nindent 6 }}
      - name: tmp
        emptyDir: {medium: Memory, sizeLimit: 16Mi}
      {{- if $mountsKubeconfig }}
      {{- $kubeconfig := required "the rollout in topology runtime needs rollout.kubeconfigSecret" .Values.rollout.kubeconfigSecret }}
      {{- include "shoot-admission.gardenVolume" (dict "kubeconfig" $kubeconfig "token" .Values.rollout.tokenSecret) | nindent 6 }}
      {{- end }}
{{- end }}
{{- end }}
