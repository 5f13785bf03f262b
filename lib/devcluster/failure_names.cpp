#include "devcluster/failure_names.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/strings.h"
#include "broker/dispatch.h"

namespace klog::devcluster {
namespace {

#define KLOG_CODE(name, number, retriable) ErrorCode::name,
constexpr std::array named_errors{KLOG_ERROR_CODES(KLOG_CODE)};
#undef KLOG_CODE

}  // namespace

Result<protocol::Api> parse_request_name(std::string_view text) {
  std::vector<std::string_view> names;
  for (const protocol::Api& api : broker::served_apis()) {
    if (fold_word(api.name) == fold_word(text)) return api;
    names.push_back(api.name);
  }
  std::ranges::sort(names);
  const auto near = nearest(text, names);
  return fail(ErrorCode::invalid_usage, fmt::format("{} is not a request that klog serves", quote(text)),
              near ? fmt::format("did you mean {}?", *near) : fmt::format("use one of {}", fmt::join(names, ", ")));
}

std::string_view request_name(std::int16_t api_key) {
  const std::vector<protocol::Api> apis = broker::served_apis();
  const auto found = std::ranges::find(apis, api_key, &protocol::Api::key);
  return found != apis.end() ? found->name : "unknown";
}

Result<ErrorCode> parse_error_name(std::string_view text) {
  if (const auto number = parse_integer<std::int16_t>(text); number > 0 || number == -1) return ErrorCode{*number};
  std::vector<std::string> names;
  for (const ErrorCode code : named_errors) {
    if (code == ErrorCode::none || is_local(code)) continue;
    names.push_back(name_of(code));
    if (fold_word(names.back()) == fold_word(text)) return code;
  }
  const auto near = nearest(to_upper(text), std::vector<std::string_view>{names.begin(), names.end()});
  return fail(ErrorCode::invalid_usage, fmt::format("{} is not an error that klog knows", quote(text)),
              near ? fmt::format("did you mean {}?", *near)
                   : "give its name in Kafka's protocol, such as NOT_ENOUGH_REPLICAS, or its number");
}

bool is_known_error(ErrorCode code) { return std::ranges::count(named_errors, code) > 0; }

}  // namespace klog::devcluster
