{{- if and (eq .Values.certificates.mode "cert-manager") (ne (include "shoot-admission.topology" .) "garden") }}
{{- $name := .Values.name }}
{{- if not .Values.certificates.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: {{ $name }}-root, namespace: {{ .Release.Namespace | quote }}}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: {{ $name }}-ca, namespace: {{ .Release.Namespace | quote }}}
spec:
  isCA: true
  commonName: {{ $name }} CA
  duration: 87600h
  secretName: {{ $name }}-ca
  # With the same key, certificates from before a renewal stay valid after it.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
spec:
  secretName: {{ $name }}-tls
  dnsNames: {{ include "shoot-admission.certificateHosts" . }}
  privateKey: {algorithm: ECDSA}
  issuerRef: {{ .Values.certificates.issuerRef | default (dict "name" $name) | toJson }}
{{- end }}
