# The shape of a stored production Shoot. The workload fills in the name, the profile, the region and the pools.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  namespace: garden-demo
  annotations:
    gardener.cloud/created-by: system:serviceaccount:garden-demo:provisioner
    example.com/cost-centre: "4711"
    example.com/runbook: https://runbooks.example.com/platform/clusters/production
  labels:
    extensions.extensions.gardener.cloud/shoot-cert-service: "true"
    extensions.extensions.gardener.cloud/shoot-dns-service: "true"
    extensions.extensions.gardener.cloud/shoot-networking-filter: "true"
    networking.extensions.gardener.cloud/cilium: "true"
    operatingsystemconfig.extensions.gardener.cloud/gardenlinux: "true"
    provider.extensions.gardener.cloud/aws: "true"
    shoot.gardener.cloud/status: healthy
    team: payments
    tier: production
spec:
  purpose: production
  credentialsBindingName: payments-production
  schedulerName: default-scheduler
  seedName: seed-eu-7
  controlPlane:
    highAvailability:
      failureTolerance: {type: zone}
  dns:
    domain: payments.production.clusters.example.com
  extensions:
  - type: shoot-dns-service
    providerConfig:
      apiVersion: service.dns.extensions.gardener.cloud/v1alpha1
      kind: DNSConfig
      providers:
      - {type: aws-route53, secretName: dns-credentials, domains: {include: [payments.example.com]}}
  - type: shoot-cert-service
    providerConfig:
      apiVersion: service.cert.extensions.gardener.cloud/v1alpha1
      kind: CertConfig
      issuers:
      - {name: company, email: platform@example.com, server: "https://acme.example.com/directory"}
  - {type: shoot-networking-filter}
  kubernetes:
    version: 1.33.4
    clusterAutoscaler:
      expander: least-waste
      maxNodeProvisionTime: 20m0s
      maxGracefulTerminationSeconds: 600
      scaleDownDelayAfterAdd: 1h0m0s
      scaleDownDelayAfterFailure: 3m0s
      scaleDownUnneededTime: 30m0s
      scaleDownUtilizationThreshold: 0.5
      scanInterval: 10s
    kubeAPIServer:
      auditConfig:
        auditPolicy:
          configMapRef: {name: audit-policy}
      encryptionConfig:
        resources: [configmaps]
      eventTTL: 2h0m0s
      requests: {maxMutatingInflight: 400, maxNonMutatingInflight: 800}
      serviceAccountConfig: {extendTokenExpiration: false, maxTokenExpiration: 720h0m0s}
      structuredAuthentication: {configMapName: authentication}
    kubeControllerManager: {nodeCIDRMaskSize: 24, nodeMonitorGracePeriod: 40s}
    kubeProxy: {enabled: false}
    kubeScheduler: {profile: bin-packing}
    kubelet:
      failSwapOn: true
      imageGCHighThresholdPercent: 50
      imageGCLowThresholdPercent: 40
      serializeImagePulls: true
    verticalPodAutoscaler:
      enabled: true
      evictAfterOOMThreshold: 10m0s
      evictionTolerance: 0.25
      recommendationMarginFraction: 0.2
      recommenderInterval: 1m0s
      updaterInterval: 1m0s
  maintenance:
    autoUpdate: {kubernetesVersion: true, machineImageVersion: true}
    confineSpecUpdateRollout: false
    timeWindow: {begin: 010000+0000, end: 030000+0000}
  networking:
    type: cilium
    ipFamilies: [IPv4]
    nodes: 172.20.0.0/16
    pods: 100.64.0.0/12
    services: 100.96.0.0/16
  systemComponents:
    coreDNS:
      autoscaling: {mode: cluster-proportional}
    nodeLocalDNS: {enabled: true}
  provider:
    type: aws
    controlPlaneConfig:
      apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
      kind: ControlPlaneConfig
      loadBalancerController: {enabled: true}
    infrastructureConfig:
      apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
      kind: InfrastructureConfig
      networks:
        vpc: {cidr: 172.20.0.0/16}
        zones:
        - {name: a, workers: 172.20.0.0/19, public: 172.20.96.0/22, internal: 172.20.112.0/22}
        - {name: b, workers: 172.20.32.0/19, public: 172.20.100.0/22, internal: 172.20.116.0/22}
        - {name: c, workers: 172.20.64.0/19, public: 172.20.104.0/22, internal: 172.20.120.0/22}
    workersSettings:
      sshAccess: {enabled: false}
    workers:
    - cri: {name: containerd}
      labels: {example.com/workload: general}
      machine:
        image: {name: gardenlinux, version: 1877.4.0}
      maxSurge: 2
      maxUnavailable: 0
      systemComponents: {allow: true}
      updateStrategy: AutoRollingUpdate
      volume: {type: gp3, size: 80Gi, encrypted: true}
status:
  observedGeneration: 41
  hibernated: false
  seedName: seed-eu-7
  technicalID: shoot--demo--payments
  clusterIdentity: shoot--demo--payments-6f1c2a9e-52b7-4d0c-9a43-7be0d5c81f26-landscape
  gardener: {id: 3c9d1b7a5e2f48c6a0d4b8e1f7c3a5d9, name: gardenlet-7c5d9b6f4-x2k8q, version: v1.130.2}
  advertisedAddresses:
  - {name: external, url: "https://api.payments.production.clusters.example.com"}
  - {name: internal, url: "https://api.payments.demo.internal.example.com"}
  - {name: service-account-issuer, url: "https://discovery.example.com/projects/demo/shoots/payments/issuer"}
  credentials:
    rotation:
      certificateAuthorities:
        {phase: Completed, lastInitiationTime: "2026-06-01T01:00:00Z", lastCompletionTime: "2026-06-08T01:30:00Z"}
      serviceAccountKey:
        {phase: Completed, lastInitiationTime: "2026-06-01T01:00:00Z", lastCompletionTime: "2026-06-08T01:30:00Z"}
  lastOperation:
    {type: Reconcile, state: Succeeded, progress: 100, lastUpdateTime: "2026-11-09T01:20:00Z", description: Reconciled.}
  lastMaintenance:
    {state: Succeeded, triggeredTime: "2026-11-09T01:05:00Z", description: All pools run the newest supported image.}
  networking: {nodes: [172.20.0.0/16], pods: [100.64.0.0/12], services: [100.96.0.0/16]}
  conditions:
  - type: APIServerAvailable
    status: "True"
    lastTransitionTime: "2026-11-02T08:15:00Z"
    lastUpdateTime: "2026-11-09T10:45:30Z"
    reason: APIServerAvailableChecked
    message: The most recent check of APIServerAvailable succeeded, and nothing needs attention.
  - type: ControlPlaneHealthy
    status: "True"
    lastTransitionTime: "2026-11-02T08:15:00Z"
    lastUpdateTime: "2026-11-09T10:45:30Z"
    reason: ControlPlaneHealthyChecked
    message: The most recent check of ControlPlaneHealthy succeeded, and nothing needs attention.
  - type: ObservabilityComponentsHealthy
    status: "True"
    lastTransitionTime: "2026-11-02T08:15:00Z"
    lastUpdateTime: "2026-11-09T10:45:30Z"
    reason: ObservabilityComponentsHealthyChecked
    message: The most recent check of ObservabilityComponentsHealthy succeeded, and nothing needs attention.
  - type: EveryNodeReady
    status: "True"
    lastTransitionTime: "2026-11-02T08:15:00Z"
    lastUpdateTime: "2026-11-09T10:45:30Z"
    reason: EveryNodeReadyChecked
    message: The most recent check of EveryNodeReady succeeded, and nothing needs attention.
  - type: SystemComponentsHealthy
    status: "True"
    lastTransitionTime: "2026-11-02T08:15:00Z"
    lastUpdateTime: "2026-11-09T10:45:30Z"
    reason: SystemComponentsHealthyChecked
    message: The most recent check of SystemComponentsHealthy succeeded, and nothing needs attention.
  constraints:
  - type: HibernationPossible
    status: "True"
    lastTransitionTime: "2026-11-02T08:15:00Z"
    lastUpdateTime: "2026-11-09T10:45:30Z"
    reason: HibernationPossibleChecked
    message: The most recent check of HibernationPossible succeeded, and nothing needs attention.
  - type: MaintenancePreconditionsSatisfied
    status: "True"
    lastTransitionTime: "2026-11-02T08:15:00Z"
    lastUpdateTime: "2026-11-09T10:45:30Z"
    reason: MaintenancePreconditionsSatisfiedChecked
    message: The most recent check of MaintenancePreconditionsSatisfied succeeded, and nothing needs attention.
  - type: CACertificateValiditiesAcceptable
    status: "True"
    lastTransitionTime: "2026-11-02T08:15:00Z"
    lastUpdateTime: "2026-11-09T10:45:30Z"
    reason: CACertificateValiditiesAcceptableChecked
    message: The most recent check of CACertificateValiditiesAcceptable succeeded, and nothing needs attention.
  - type: CRDsWithProblematicConversionWebhooks
    status: "True"
    lastTransitionTime: "2026-11-02T08:15:00Z"
    lastUpdateTime: "2026-11-09T10:45:30Z"
    reason: CRDsWithProblematicConversionWebhooksChecked
    message: The most recent check of CRDsWithProblematicConversionWebhooks succeeded, and nothing needs attention.
