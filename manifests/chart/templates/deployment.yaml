{{- if ne .Values.topology "garden" }}
{{- $runtime := eq .Values.topology "runtime" }}
{{- $certManager := eq .Values.certificates.mode "cert-manager" }}
{{- $gardenPath := "/var/run/secrets/gardener.cloud/shoot/generic-kubeconfig" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  revisionHistoryLimit: 3
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "shoot-admission.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "shoot-admission.labels" . | nindent 8 }}
        {{- if $runtime }}
        networking.gardener.cloud/to-dns: allowed
        networking.resources.gardener.cloud/to-virtual-garden-kube-apiserver-tcp-443: allowed
        {{- end }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/config: {{ print (include "shoot-admission.config" .) .Values.eniLimits | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- if $runtime }}
      automountServiceAccountToken: false
      {{- else }}
      serviceAccountName: {{ .Values.name }}
      {{- end }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 20 }}
      {{- with .Values.priorityClassName }}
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
      topologySpreadConstraints:
      {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            {{- include "shoot-admission.labels" $ | nindent 12 }}
      {{- end }}
      containers:
      - name: webhook
        {{- with .Values.image }}
        image: "{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}"
        imagePullPolicy: {{ .pullPolicy }}
        {{- end }}
        args:
        - serve
        - --config=/etc/shoot-admission/config/config.yaml
        - --port=9443
        - --metrics-port=8080
        - --shutdown-delay={{ .Values.shutdownDelaySeconds }}
        - --log-level={{ .Values.logLevel }}
        {{- if $runtime }}
        - --kubeconfig={{ $gardenPath }}/kubeconfig
        {{- end }}
        {{- if $certManager }}
        - --tls-cert-file=/etc/shoot-admission/tls/tls.crt
        - --tls-key-file=/etc/shoot-admission/tls/tls.key
        {{- else }}
        - --cert-secret={{ .Release.Namespace }}/{{ .Values.name }}-certificates
        - --webhook-config={{ .Values.name }}
        {{- range include "shoot-admission.certificateHosts" . | fromJsonArray }}
        - --tls-san={{ . }}
        {{- end }}
        {{- end }}
        {{- if .Values.certificates.clientCASecret }}
        - --client-ca-file=/etc/shoot-admission/client-ca/ca.crt
        {{- end }}
        ports:
        - {name: https, containerPort: 9443}
        - {name: metrics, containerPort: 8080}
        startupProbe:
          httpGet: {path: /healthz, port: metrics}
          periodSeconds: 2
          failureThreshold: 60
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          periodSeconds: 3
          timeoutSeconds: 3
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: config, mountPath: /etc/shoot-admission/config, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- if $runtime }}
        - {name: garden, mountPath: {{ $gardenPath }}, readOnly: true}
        {{- end }}
        {{- if $certManager }}
        - {name: tls, mountPath: /etc/shoot-admission/tls, readOnly: true}
        {{- end }}
        {{- if .Values.certificates.clientCASecret }}
        - {name: client-ca, mountPath: /etc/shoot-admission/client-ca, readOnly: true}
        {{- end }}
      volumes:
      - name: config
        configMap: {name: {{ .Values.name }}}
      # Keys pass through here on their way into OpenSSL, and must not reach a disk.
      - name: tmp
        emptyDir: {medium: Memory, sizeLimit: 16Mi}
      {{- if $runtime }}
      - name: garden
        projected:
          sources:
          - secret:
              name: {{ required "topology runtime needs garden.kubeconfigSecret" .Values.garden.kubeconfigSecret | quote }}
              items: [{key: kubeconfig, path: kubeconfig}]
          {{- with .Values.garden.tokenSecret }}
          - secret:
              name: {{ quote . }}
              items: [{key: token, path: token}]
          {{- end }}
      {{- end }}
      {{- if $certManager }}
      - name: tls
        secret: {secretName: {{ .Values.name }}-tls}
      {{- end }}
      {{- with .Values.certificates.clientCASecret }}
      - name: client-ca
        secret:
          secretName: {{ quote . }}
          items: [{key: ca.crt, path: ca.crt}]
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "shoot-admission.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "shoot-admission.labels" . | nindent 6 }}
{{- end }}
