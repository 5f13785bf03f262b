// What the modes of `klog bench` share.
#pragma once

#include "bench/plan.h"
#include "client/settings.h"
#include "cmd/command.h"

namespace klog::cmd {

// --topic, and what to create it with.
std::vector<Flag> bench_topic_flags();
// `plan` with those, and with --records, --duration, --record-size, --rate and --producers.
Result<bench::Plan> given_load(const Arguments& args, bench::Plan plan);
std::string_view bench_acks_name(client::Acks acks);

Command bench_verify_command();

}  // namespace klog::cmd
