apiVersion: core.gardener.cloud/v1beta1
kind: CloudProfile
metadata:
  name: example
  annotations:
    # The GPU driver's daemons need more memory than the formula gives.
    shoot-admission/kube-reserved: |
      "g5.*": {memory: 5Gi}
      g5.16xlarge: {memory: 14Gi}
spec:
  type: aws
  limits:
    maxNodesTotal: 500
  kubernetes:
    versions:
    - {version: 1.34.3}
    - {version: 1.33.5}
    - {version: 1.32.9}
  machineImages:
  - name: gardenlinux
    versions:
    - {version: 1877.3.0, architectures: [amd64, arm64], cri: [{name: containerd, containerRuntimes: [{type: gvisor}]}]}
    - {version: 1877.2.0, architectures: [amd64, arm64], cri: [{name: containerd, containerRuntimes: [{type: gvisor}]}]}
  volumeTypes:
  - {name: gp3, class: standard}
  machineTypes:
  - {name: t3.small, cpu: "2", gpu: "0", memory: 2Gi}
  - {name: m4.large, cpu: "2", gpu: "0", memory: 8Gi, usable: false}
  - {name: m6i.large, cpu: "2", gpu: "0", memory: 8Gi}
  - {name: m6i.xlarge, cpu: "4", gpu: "0", memory: 16Gi}
  - {name: m6i.4xlarge, cpu: "16", gpu: "0", memory: 64Gi}
  - {name: r6i.4xlarge, cpu: "16", gpu: "0", memory: 128Gi}
  - {name: r6i.8xlarge, cpu: "32", gpu: "0", memory: 256Gi}
  - {name: m7g.xlarge, cpu: "4", gpu: "0", memory: 16Gi, architecture: arm64}
  - {name: g5.2xlarge, cpu: "8", gpu: "1", memory: 32Gi}
  - {name: g5.16xlarge, cpu: "64", gpu: "1", memory: 256Gi}
  regions:
  - name: eu-west-1
    zones:
    - name: eu-west-1a
    - name: eu-west-1b
    - name: eu-west-1c
      unavailableMachineTypes: [g5.2xlarge, g5.16xlarge]
  - name: us-west-1
    zones:
    - name: us-west-1a
    - name: us-west-1c
