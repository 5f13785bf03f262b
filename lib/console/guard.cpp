#include "console/guard.h"

#include "base/address.h"
#include "base/crypto.h"

namespace klog::console {

Status check_source(const http::Request& request) {
  const std::string host = to_lower(request.headers["host"].value_or(""));
  // Any port will do, since it may have been forwarded.
  const std::string name = Address::parse(host, 80).value_or(Address{}).host;
  if (name != "127.0.0.1" && name != "localhost" && name != "::1") {
    return fail(ErrorCode::policy_violation, fmt::format("the console does not answer to the Host {}", quote(host)),
                "open it as 127.0.0.1 or localhost");
  }
  const std::optional<std::string> origin = request.headers["origin"];
  if (!origin || to_lower(*origin) == "http://" + host) return {};
  return fail(ErrorCode::policy_violation, fmt::format("the console answers no page of the Origin {}", quote(*origin)));
}

Status check_token(const http::Request& request, std::string_view token) {
  constexpr std::string_view scheme = "bearer ";
  const std::string header = request.headers["authorization"].value_or("");
  const std::string shown =
      to_lower(header).starts_with(scheme) ? header.substr(scheme.size()) : request.query["token"].value_or("");
  if (same_secret(trim(shown), token)) return {};
  return fail(ErrorCode::cluster_authorization_failed,
              "the token is missing, or is not that of this run of the cluster",
              "open the whole address that 'klog dev-cluster status' prints");
}

void add_protections(http::Page& page) {
  page.headers = {{"Content-Security-Policy",
                   "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                   "require-trusted-types-for 'script'"},
                  {"Cross-Origin-Resource-Policy", "same-origin"},
                  {"Referrer-Policy", "same-origin"},
                  {"X-Content-Type-Options", "nosniff"},
                  {"Cache-Control", "no-store"}};
}

}  // namespace klog::console
