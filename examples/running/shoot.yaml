# A Shoot that is older than the webhook, as `kubectl get -o yaml` prints it, shortened.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata: {name: shop, namespace: garden-demo, uid: 0b6f1c1e-5d3a-4c57-9a41-7e2d8f6b3c10, generation: 1}
spec:
  cloudProfile: {name: example}
  region: eu-west-1
  purpose: production
  kubernetes:
    version: 1.33.5
    kubelet:
      kubeReserved: {cpu: 80m, memory: 1Gi, pid: 20k}
      maxPods: 64
  provider:
    type: aws
    workers:
    - name: data
      machine: {type: m6i.4xlarge}
      volume: {type: gp3, size: 50Gi}
      minimum: 1
      maximum: 2
      zones: [eu-west-1a]
