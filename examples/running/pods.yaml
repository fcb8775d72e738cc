# What `kubectl get nodes,pods -A -o yaml` prints in that Shoot, shortened.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: node-1
    labels: {worker.gardener.cloud/pool: data, topology.kubernetes.io/zone: eu-west-1a}
  status:
    capacity: {cpu: "16", memory: 60416Mi, pods: "64"}
    allocatable: {cpu: 15920m, memory: 59292Mi, pods: "64"}
- apiVersion: v1
  kind: Pod
  metadata:
    name: calico-node-x7k2p
    namespace: kube-system
    ownerReferences: [{kind: DaemonSet, name: calico-node}]
  spec:
    nodeName: node-1
    containers:
    - resources:
        requests: {cpu: 250m, memory: 100Mi}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: db-0
    namespace: shop
    ownerReferences: [{kind: StatefulSet, name: db}]
  spec:
    nodeName: node-1
    containers:
    - resources:
        requests: {cpu: "8", memory: 54Gi}
  status: {phase: Running}
