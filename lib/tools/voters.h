// `klog cluster add-voter` and `remove-voter`.
#pragma once

#include "tools/admin_session.h"

namespace klog::tools {

// Returns when the node votes and has caught up.
Status add_voter(AdminSession& session, NodeId id, const Address& address);
Status remove_voter(AdminSession& session, NodeId id);

}  // namespace klog::tools
