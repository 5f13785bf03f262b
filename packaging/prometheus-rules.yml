# Rules for Prometheus. They take the nodes of each cluster to be one job whose name starts with klog.
groups:
  - name: klog
    rules:
      # One broker knows where a partition ends and another where a group stands, so they meet here.
      - record: klog:group_lag
        expr: >
          clamp_min(
            max by (job, topic, partition) (klog_partition_end_offset)
            - on (job, topic, partition) group_right
            max by (job, group, topic, partition) (klog_group_committed_offset), 0)

      - alert: KlogGroupLagging
        expr: sum by (job, group, topic) (klog:group_lag) > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Group {{ $labels.group }} is {{ $value }} records behind on {{ $labels.topic }}.

      - alert: KlogNodeUnreachable
        expr: up{job=~"klog.*"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus."

      - alert: KlogBrokerDown
        expr: min by (job, broker) (klog_cluster_broker_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Broker {{ $labels.broker }} is registered, and not live.

      - alert: KlogNoController
        expr: sum by (job) (klog_controller_active) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No majority of the voters is up, so no leader can be replaced.

      - alert: KlogUnderReplicated
        expr: sum by (job) (klog_under_replicated_partitions) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions have a replica out of sync."

      - alert: KlogUnderMinIsr
        expr: sum by (job) (klog_under_min_isr_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions refuse writes with acks=all."

      - alert: KlogPartitionsOffline
        expr: max by (job) (klog_cluster_offline_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions have no leader."

      - alert: KlogDiskFilling
        expr: klog_disk_free_bytes / klog_disk_size_bytes < 0.15
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of its disk left."

      - alert: KlogTieringBehind
        expr: klog_tier_behind_partitions > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not getting {{ $value }} partitions into object storage."

      - alert: KlogCertificateExpiring
        expr: klog_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} needs a new certificate for {{ $labels.listener }}."
