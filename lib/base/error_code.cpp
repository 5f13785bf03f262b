#include "base/error_code.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace klog {
namespace {

struct KnownCode {
  ErrorCode code;
  std::string_view name;
  bool retriable;
};

#define KLOG_ROW(name, number, retriable) KnownCode{ErrorCode::name, #name, retriable},
constexpr std::array known_codes{KLOG_ERROR_CODES(KLOG_ROW)};
#undef KLOG_ROW

const KnownCode* find_code(ErrorCode code) {
  const auto* found = std::ranges::find(known_codes, code, &KnownCode::code);
  return found == known_codes.end() ? nullptr : found;
}

}  // namespace

std::string name_of(ErrorCode code) {
  const KnownCode* known = find_code(code);
  return known ? to_upper(known->name) : fmt::format("ERROR_{}", static_cast<int>(code));
}

bool is_retriable(ErrorCode code) {
  const KnownCode* known = find_code(code);
  return known != nullptr && known->retriable;
}

}  // namespace klog
