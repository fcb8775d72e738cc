# single:  the Shoots and the webhook are in one cluster.
# runtime: the Deployment and its Service, for Gardener's runtime cluster.
# garden:  the webhook configurations and RBAC, for the virtual garden.
# As a Gardener Extension it is not read: the values under `gardener`, which the operator adds, decide.
topology: single

# The name of every object. The two releases of a landscape need the same name and namespace.
name: shoot-admission

image:
  repository: ""  # Required: no image is published.
  tag: ""  # The chart's appVersion if empty.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

featureGates:
  KubeReservedDefaults: false
  WorkerPoolValidation: true
  MaxPodsDefaults: false

# The rest of the configuration file: selector, reservation, rules, scopes and so on.
config: {}

# Publishes it in the ConfigMap kube-public/shoot-admission, for every signed-in user's commands, without what names a
# project. Of several installations in one cluster, only one can.
publishConfig: true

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
  # The namespaces that are served. A Shoot that has our values reaches the mutator in any namespace.
  namespaceSelector: {}
  # Where the virtual garden's API servers reach the webhook. NAME.NAMESPACE.svc if empty.
  host: ""
  # For both webhook configurations.
  annotations: {}

networkPolicy:
  # With topology single: the peers that may call the webhook, such as [{ipBlock: {cidr: 10.0.0.0/28}}] for the
  # API servers. If empty, no NetworkPolicy is made.
  from: []

# With topology runtime: how the webhook reaches the virtual garden.
garden:
  # A Secret with the key "kubeconfig".
  kubeconfigSecret: ""
  # A Secret with the key "token", if the kubeconfig names a token file as Gardener's generic one does.
  tokenSecret: ""

serviceAccount:
  # false where Gardener's token requestor makes the account.
  create: true

# `shoot-admission rollout --every`, with an account of its own, NAME-rollout.
rollout:
  enabled: false
  # Without this it only previews, and serves the fleet's gauges. With it, it replaces nodes.
  apply: false
  every: 5m
  # Such as [--max-shoots=10, --soak=24h], or [--withdraw].
  args: []
  # With topology runtime: as under `garden`, for this account. With a tokenSecret, the chart does not make the account.
  # As an Extension they are optional: without them, it signs in as the Extension and impersonates this account.
  kubeconfigSecret: ""
  tokenSecret: ""
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    # Half of it is for the process that reads one Shoot's pods.
    limits: {memory: 1Gi}

vpa:
  enabled: false
  updateMode: Recreate
  minAllowed: {cpu: 50m, memory: 128Mi}

replicas: 2
shutdownDelaySeconds: 10
logLevel: info
# For a replica and its worker process, which may take 160Mi. Without a CPU limit, a busy worker cannot throttle the replica.
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 512Mi}
priorityClassName: ""  # As an Extension, the operator's if empty.
nodeSelector: {}
tolerations: []
podAnnotations: {}
podLabels: {}
affinity: {}
# These three are for the webhook's container and the rollout's.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# For the webhook's pods, where the API server cannot reach the pod network. Each replica then needs a node of its
# own with both ports free, and an upgrade needs one more.
hostNetwork: false
ports: {https: 9443, metrics: 8080}

monitoring:
  # A PodMonitor and a PrometheusRule. In a runtime cluster, they and the network policies are for the Garden's Prometheus.
  prometheusOperator: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  labels: {}
