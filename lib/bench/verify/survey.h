// What a cluster's settings allow a verification to do.
#pragma once

#include "bench/verify/plan.h"
#include "client/blocking.h"

namespace klog::bench {

// Refuses a topic that compacts, since that would look like loss.
Status check_keeps_records(client::BlockingAdmin& admin, const std::string& topic);

// The plan's faults, if `topic` and the internal topics are all promised to survive them. If it names none, all such.
Result<Faults> choose_faults(client::BlockingAdmin& admin, const VerifyPlan& plan, const std::string& topic,
                             const VerifyObserver& observer);

// `broker.session.timeout.ms`
Result<Duration> find_session_timeout(client::BlockingAdmin& admin);

}  // namespace klog::bench
