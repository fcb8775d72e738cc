{{- /* In every topology: the pods mount it, and --config-map reads it where the Shoots are. */ -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- include "shoot-admission.config" . | nindent 4 }}
  {{- with .Values.eniLimits }}
  eni-limits.json: {{ toJson . }}
  {{- end }}
