{{- /* For --config-map. The pods have a copy of their own. */ -}}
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
