{{- if ne (include "shoot-admission.topology" .) "garden" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
  {{- if eq (include "shoot-admission.topology" .) "runtime" }}
  annotations:
    networking.resources.gardener.cloud/from-all-webhook-targets-allowed-ports: '[{"protocol":"TCP","port":9443}]'
  {{- end }}
spec:
  selector:
    {{- include "shoot-admission.labels" . | nindent 4 }}
  ports:
  - {name: https, port: 443, targetPort: 9443}
{{- end }}
