groups:
- name: shoot-admission
  rules:
  - alert: ShootAdmissionDown
    expr: absent(shoot_admission_certificate_expiry_timestamp_seconds > 0)
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: No replica is serving, so no Shoot's spec can be changed.
  - alert: ShootAdmissionFailing
    expr: sum(increase(shoot_admission_requests_total{result=~"error|bad_request"}[10m])) > 0
    labels: {severity: critical}
    annotations:
      summary: Reviews fail. The log has the cause under "review failed" or "bad request".
  - alert: ShootAdmissionOverloaded
    expr: sum(increase(shoot_admission_refusals_total[10m])) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: Large reviews keep being told to try again. The log has their namespaces under "overloaded".
  - alert: ShootAdmissionSlow
    expr: histogram_quantile(0.99, sum by (le) (rate(shoot_admission_request_duration_seconds_bucket[10m]))) > 0.5
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: One review in a hundred takes over half a second.
  - alert: ShootAdmissionProfilesStale
    expr: max(shoot_admission_profile_cache_age_seconds) > 120
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: A replica cannot watch the profiles, and decides from its cache.
  - alert: ShootAdmissionProfilesUnreadable
    expr: max(shoot_admission_unreadable_profiles + shoot_admission_unreadable_overrides) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: A profile or an override is skipped. The log names it.
  - alert: ShootAdmissionCertificateExpiring
    expr: min(shoot_admission_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: The serving certificate expires within 14 days, and should have been renewed.
  - alert: ShootAdmissionRolloutHalted
    expr: max(shoot_admission_rollout_halted) > 0
    labels: {severity: warning}
    annotations:
      summary: Shoots that the rollout started have failed. Its log names them; repair, hold or undo them.
  - alert: ShootAdmissionRolloutStuck
    expr: time() - max(shoot_admission_rollout_last_pass_timestamp_seconds) > 3600
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: No pass of the rollout has come to its end for an hour.
