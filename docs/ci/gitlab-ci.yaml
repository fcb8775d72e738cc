# .gitlab-ci.yml
plan:
  image: python:3.11
  rules:
  - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    SHOOT_ADMISSION: git+URL-OF-THIS-REPOSITORY@COMMIT
    GIT_DEPTH: "0"
  before_script:
  - pip install "$SHOOT_ADMISSION"
  - apt-get update && apt-get install --yes kubernetes-client  # Only for kustomizations.
  script:
  - base="$(mktemp -d)"
  - git archive "$CI_MERGE_REQUEST_DIFF_BASE_SHA" | tar -x -C "$base"
  - mkdir -p shoots "$base/shoots"
  - set -- shoots --old "$base/shoots" --profiles profiles --config admission.yaml
  - shoot-admission plan "$@" -o junit > plan.xml || true  # The next step gives the verdict.
  - shoot-admission plan "$@" --fail-on-disruption
  allow_failure:
    exit_codes: [3]  # Replacing nodes shows as a warning. Remove this to make it block.
  artifacts:
    when: always
    reports:
      junit: plan.xml
