# single:  the Shoots and the webhook are in one cluster.
# runtime: the Deployment and its Service, for Gardener's runtime cluster.
# garden:  the webhook configurations and RBAC, for the virtual garden.
topology: single

# The name of every object. The two releases of a landscape need the same name and namespace.
name: shoot-admission

image:
  repository: shoot-admission
  tag: ""  # The chart's appVersion if empty.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

featureGates:
  KubeReservedDefaults: false
  WorkerPoolValidation: true
  MaxPodsDefaults: false

# The rest of the configuration file: selector, reservation, rules, exceptions and so on.
config: {}

# ENI limits for MaxPodsDefaults: --set-file eniLimits=instance-info.jsonl
eniLimits: ""

certificates:
  # self-managed, or cert-manager.
  mode: self-managed
  # With cert-manager: an issuer whose certificates come with a ca.crt. If empty, the chart makes a CA.
  issuerRef: {}
  # With cert-manager, whose injector cannot reach a virtual garden: the issuer's CA, as PEM.
  caBundle: ""
  # A Secret with a ca.crt. Callers must then present a certificate from that CA.
  clientCASecret: ""

webhook:
  timeoutSeconds: 10
  namespaceSelector: {}
  # Where the virtual garden's API servers reach the webhook. NAME.NAMESPACE.svc if empty.
  host: ""

# With topology runtime: how the webhook reaches the virtual garden.
garden:
  # A Secret with the key "kubeconfig".
  kubeconfigSecret: ""
  # A Secret with the key "token", if the kubeconfig names a token file as Gardener's generic one does.
  tokenSecret: ""

replicas: 2
shutdownDelaySeconds: 10
logLevel: info
resources:
  requests: {cpu: 100m, memory: 192Mi}
  limits: {memory: 512Mi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
podAnnotations: {}
podLabels: {}

monitoring:
  # A PodMonitor and a PrometheusRule, for the Prometheus operator.
  prometheusOperator: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  labels: {}
