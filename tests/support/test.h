// What every C++ test includes: Catch2, taught to print our types, and helpers for Result.
#pragma once

#include <source_location>

#include "base/ids.h"
#include "base/result.h"
#include "support/catch.h"

template <klog::Id T>
struct Catch::StringMaker<T> {
  static std::string convert(T value) { return fmt::format("{}", value); }
};
template <>
struct Catch::StringMaker<klog::ErrorCode> {
  static std::string convert(klog::ErrorCode code) { return fmt::format("{}", code); }
};

namespace klog {

// The value of a result that must have succeeded.
template <class T>
T must(Result<T> result, std::source_location where = std::source_location::current()) {
  if (!result) FAIL(fmt::format("{}:{}: {}", where.file_name(), where.line(), result.error()));
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

// The code of a result: `none` if it succeeded.
template <class T>
ErrorCode code_of(const Result<T>& result) {
  return result ? ErrorCode::none : result.error().code;
}

}  // namespace klog
