#pragma once

#include "base/result.h"
#include "http/exchange.h"

namespace klog::console {

// Any page in the user's browser can send requests to loopback, and any local user can connect to it. These keep both
// out.

// That the request is for a loopback name, which stops DNS rebinding, and comes from no other site's page.
Status check_source(const http::Request& request);
Status check_token(const http::Request& request, std::string_view token);
// For every answer: the page loads and runs only its own files, takes no text for markup, and cannot be framed.
void add_protections(http::Page& page);

}  // namespace klog::console
