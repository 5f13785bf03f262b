#pragma once

#include "replication/replicas.h"
#include "tiered/object_store.h"

namespace klog::tiered {

// What tiering uses of its broker. All of these outlive it.
struct Parts {
  Runtime runtime;
  const config::BrokerConfig& config;
  controller::ControlPlane& control;
  replication::Replicas& replicas;
  std::shared_ptr<ObjectStore> store;
};

}  // namespace klog::tiered
