// libklog: a client for klog and Apache Kafka.
#pragma once

#include "klog/admin.h"
#include "klog/consumer.h"
#include "klog/producer.h"
