# Kyma's conventions for worker pools.
featureGates:
  KubeReservedDefaults: true
reservation:
  # In Shoots from before April 2024, Gardener's static values count as their creator's.
  replaceGardenerDefault: true
policy:
  systemPool: cpu-worker-0
  systemArchitectures: [amd64]
  # Replace these with the machine types of your plans.
  machineTypes: ["m5.*", "m6i.*", "c7i.*", "g4dn.*", "g5.*", "g6.*", "n2-standard-*", "g2-standard-*", "Standard_D*"]
  sameImage: true
  maxNodesPerPool: 300
  immutableHA: true
metering:
  factors: {"g4dn.*": 2.0, "g5.*": 2.0, "g6.*": 2.0, "g2-standard-*": 2.0}
