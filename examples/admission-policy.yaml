# A rule of one's own: the pools of evaluation Shoots have at most 10 nodes.
# Like the webhook's rules, it blocks only the change that brings a violation in.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: small-evaluation-shoots
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [core.gardener.cloud]
      apiVersions: [v1beta1]
      operations: [CREATE, UPDATE]
      resources: [shoots]
  matchConditions:
  - name: evaluation
    expression: object.spec.?purpose.orValue('evaluation') == 'evaluation'
  variables:
  - name: stored
    expression: "oldObject == null ? [] : oldObject.spec.provider.?workers.orValue([])"
  - name: tooLarge
    expression: >-
      object.spec.provider.?workers.orValue([]).filter(pool, pool.maximum > 10
        && !variables.stored.exists(was, was.name == pool.name && was.maximum >= pool.maximum))
  validations:
  - expression: size(variables.tooLarge) == 0
    messageExpression: >-
      'pool "' + variables.tooLarge[0].name + '" of an evaluation Shoot may have 10 nodes; lower its maximum'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: small-evaluation-shoots
spec:
  policyName: small-evaluation-shoots
  validationActions: [Deny]
