"""The race between klog and Apache Kafka that scripts/benchmark runs.

A new throughput workload is one entry in workloads.py. Any other new figure is a trial in trials.py that records it,
and a row in report.py.
"""
