"""The race between klog and Apache Kafka that scripts/benchmark runs.

A new throughput workload is one entry in workloads.py. Any other new figure is a trial that rounds.py runs, and a
row in figures.py.
"""
