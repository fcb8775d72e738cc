{{/* What the webhook's pods and the rollout's have in common. */}}
{{- define "shoot-admission.pod" -}}
enableServiceLinks: false
{{- with .Values.priorityClassName | default (dig "runtimeCluster" "priorityClassName" "" (.Values.gardener | default dict)) }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
{{- range . }}
- name: {{ quote . }}
{{- end }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "shoot-admission.podLabels" -}}
{{- if eq (include "shoot-admission.topology" .) "runtime" }}
networking.gardener.cloud/to-dns: allowed
networking.resources.gardener.cloud/to-virtual-garden-kube-apiserver-tcp-443: allowed
{{- end }}
{{- with .Values.podLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "shoot-admission.podAnnotations" -}}
checksum/config: {{ print (include "shoot-admission.config" .) .Values.eniLimits | sha256sum }}
{{- with .Values.podAnnotations }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "shoot-admission.container" -}}
{{- with .Values.image -}}
image: "{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}"
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Gardener's generic kubeconfig expects its token here. */}}
{{- define "shoot-admission.gardenPath" -}}
/var/run/secrets/gardener.cloud/shoot/generic-kubeconfig
{{- end }}

{{- define "shoot-admission.gardenVolume" -}}
- name: garden
  projected:
    sources:
    - secret:
        name: {{ quote .kubeconfig }}
        items: [{key: kubeconfig, path: kubeconfig}]
    {{- with .token }}
    - secret:
        name: {{ quote . }}
        items: [{key: token, path: token}]
    {{- end }}
{{- end }}
