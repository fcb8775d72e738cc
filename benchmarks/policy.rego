# The formula and the main rules, as an operator would write them for OPA. It does less than the webhook: no
# record, overrides, precedence by key, suggestions or exceptions. Profiles come indexed, in bytes and cores.
package shoots

new := input.request.object

old := input.request.oldObject

profile := data.profiles[new.spec.cloudProfile.name]

stored := {pool.name: pool | some pool in old.spec.provider.workers}

answer(response) := {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}

mutate := answer({
	"uid": input.request.uid,
	"allowed": true,
	"patchType": "JSONPatch",
	"patch": base64.encode(json.marshal(patch)),
})

patch := [{"op": "add", "path": sprintf("/spec/provider/workers/%d/kubernetes", [i]), "value": {"kubelet": block}} |
	some i, pool in new.spec.provider.workers
	not pool.kubernetes.kubelet
	block := object.union(new.spec.kubernetes.kubelet, {"kubeReserved": reservation(pool)})
]

reservation(pool) := before.kubernetes.kubelet.kubeReserved if {
	before := stored[pool.name]
	before.machine.type == pool.machine.type
} else := {"cpu": sprintf("%dm", [cpu(machine.cores)]), "memory": format_int(memory(machine.bytes), 10), "pid": "20k"} if {
	machine := profile.machineTypes[pool.machine.type]
}

cpu(cores) := [0, 60, 70, 75, 80][cores] if {
	cores <= 4
} else := 80 + floor(((cores - 4) * 5) / 2)

band(bytes, start, end) := max([0, min([bytes, end * 1073741824]) - (start * 1073741824)])

memory(bytes) := 267386880 if {
	bytes < 1073741824
} else := sum([
	floor(band(bytes, 0, 4) / 4),
	floor(band(bytes, 4, 8) / 5),
	floor(band(bytes, 8, 16) / 10),
	floor(band(bytes, 16, 128) / 100) * 6,
	floor(band(bytes, 128, 1000000) / 100) * 2,
])

validate := answer({"uid": input.request.uid, "allowed": true}) if {
	count(causes) == 0
} else := answer({
	"uid": input.request.uid,
	"allowed": false,
	"status": {"code": 422, "reason": "Invalid", "details": {"causes": causes}},
})

# The stored Shoot is judged only if the new one has a finding.
causes := [{"field": "spec", "message": sprintf("%v [%s]", [finding, finding[0]])} |
	some finding in findings
	not finding in old_findings
]

old_findings := result if {
	previous := old
	result := findings with input.request.object as previous
}

findings contains ["region-unknown", new.spec.region] if not profile.regions[new.spec.region]

findings contains ["system-pool"] if {
	every pool in new.spec.provider.workers {
		not holds_system_components(pool)
	}
}

findings contains [rule, pool.name] if {
	some pool in new.spec.provider.workers
	ha(pool)
	some rule, broken in {
		"ha-zones": count({zone | some zone in pool.zones}) < 3,
		"ha-minimum": pool.minimum in {1, 2},
		"ha-scale-to-zero": pool.minimum == 0,
	}
	broken
}

findings contains ["pool-size", pool.name] if {
	some pool in new.spec.provider.workers
	pool.maximum < pool.minimum
}

findings contains ["zone-unknown", pool.name, zone] if {
	region := profile.regions[new.spec.region]
	some pool in new.spec.provider.workers
	some zone in pool.zones
	not region[zone]
}

findings contains ["zone-removed", pool.name] if {
	some pool in new.spec.provider.workers
	before := stored[pool.name].zones
	array.slice(pool.zones, 0, count(before)) != before
}

findings contains ["machine-type-unknown", pool.name, pool.machine.type] if {
	some pool in new.spec.provider.workers
	not profile.machineTypes[pool.machine.type]
}

findings contains ["machine-type-unusable", pool.name, pool.machine.type] if {
	some pool in new.spec.provider.workers
	profile.machineTypes[pool.machine.type].usable == false
}

findings contains ["machine-type-zone", pool.name, pool.machine.type, zone] if {
	some pool in new.spec.provider.workers
	some zone in pool.zones
	profile.regions[new.spec.region][zone][pool.machine.type]
}

findings contains ["machine-architecture", pool.name, pool.machine.type] if {
	some pool in new.spec.provider.workers
	profile.machineTypes[pool.machine.type].architecture != pool.machine.architecture
}

holds_system_components(pool) if {
	pool.minimum >= 1
	not pool.systemComponents.allow == false
}

ha(pool) := lower(annotation) == "true" if {
	annotation := pool.annotations["shoot-admission/ha"]
} else := count({zone | some zone in pool.zones}) >= 3
