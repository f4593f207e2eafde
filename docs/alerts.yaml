# Alert rules for Prometheus. operations.md says what to do for each.
groups:
  - name: interlock
    rules:
      - alert: InterlockDown
        expr: absent(merge_queue_replicas)
        for: 2m
        labels: { severity: critical }
        annotations: { summary: No replica of Interlock answers. }
      - alert: InterlockReplicaLost
        expr: max(merge_queue_replicas) < max(max_over_time(merge_queue_replicas[1h]))
        for: 10m
        labels: { severity: warning }
        annotations: { summary: Fewer replicas are running than within the last hour. }
      - alert: InterlockSubmissionUncertain
        expr: max by (tenant, queue) (merge_queue_health{health="SUBMISSION_UNCERTAIN"})
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "A push for {{ $labels.queue }} has had no clear answer." }
      - alert: InterlockQueueFrozen
        expr: max by (tenant, queue) (merge_queue_health{health="FROZEN"})
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.queue }} is frozen." }
      - alert: InterlockQueueUnhealthy
        expr: max by (tenant, queue) (merge_queue_health{health=~"UNHEALTHY|DEGRADED"})
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.queue }} cannot work normally." }
      - alert: InterlockQueueStalled
        expr: >-
          max by (tenant, queue) (merge_queue_depth) > 0
          unless sum by (tenant, queue) (increase(merge_queue_submit_total{state="VERIFIED"}[1h])) > 0
        for: 2h
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.queue }} has changes in line, and lands none." }
      - alert: InterlockPushesUnclear
        expr: sum by (tenant, queue) (increase(merge_queue_submit_unknown_total[1h])) > 3
        labels: { severity: warning }
        annotations: { summary: "Pushes for {{ $labels.queue }} keep going unanswered." }
      - alert: InterlockProjectionLag
        expr: max(merge_queue_projection_lag_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations: { summary: The read models are behind the log. }
