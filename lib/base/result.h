// Failure is a value. Nothing in klog throws, and exceptions of libraries are caught where they are called.
#pragma once

#include <expected>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "base/error_code.h"

namespace klog {

// The code is for programs, the words are for people.
struct Error {
  ErrorCode code = ErrorCode::unknown_server_error;
  std::string cause;  // What went wrong, in lower case and without a full stop.
  std::string fix;    // The way out, if there is one.

  // "cause; fix", or the code's name where there are no words.
  std::string message() const {
    if (cause.empty()) return name_of(code);
    return fix.empty() ? cause : cause + "; " + fix;
  }
};

template <class T>
using Result = std::expected<T, Error>;
using Status = Result<void>;

// `return fail(code, cause, fix)` converts to any Result.
[[gnu::cold]] inline std::unexpected<Error> fail(Error error) { return std::unexpected{std::move(error)}; }
[[gnu::cold]] inline std::unexpected<Error> fail(ErrorCode code, std::string cause = {}, std::string fix = {}) {
  return fail(Error{.code = code, .cause = std::move(cause), .fix = std::move(fix)});
}

namespace detail {
template <class T>
T take_value(Result<T>&& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}
}  // namespace detail

}  // namespace klog

// Gives the value of a Result, or returns its error from the calling function: `auto file = KLOG_TRY(disk.open(path))`.
// Use it as a statement or as a whole initialiser: g++ 12 leaks the temporaries of a larger expression on that return.
#define KLOG_TRY(...)                                                    \
  ({                                                                     \
    auto klog_tried = (__VA_ARGS__);                                     \
    if (!klog_tried) return ::klog::fail(std::move(klog_tried).error()); \
    ::klog::detail::take_value(std::move(klog_tried));                   \
  })

template <>
struct fmt::formatter<klog::Error> : formatter<std::string> {
  auto format(const klog::Error& error, format_context& out) const {
    return formatter<std::string>::format(error.message(), out);
  }
};
