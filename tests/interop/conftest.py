from secured import secured_kafka, secured_klog

__all__ = ["secured_kafka", "secured_klog"]
