// Assertions guard against our own bugs, in release builds too. Bad bytes from a client or a disk get an Error.
#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

namespace klog {

// Prints the place and the message, and aborts.
[[noreturn]] void panic(const char* file, int line, std::string_view message);

template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void assertion_failed(const char* file, int line, const char* fact,
                                                             const Values&... values) {
  std::string message = fact;
  ((message += fmt::format(" [{}]", values)), ...);
  panic(file, line, message);
}

}  // namespace klog

// KLOG_ASSERT(next <= end, next, end): one fact, then the values to print if it is false.
#define KLOG_ASSERT(fact, ...) \
  ((fact) ? void() : ::klog::assertion_failed(__FILE__, __LINE__, #fact __VA_OPT__(, ) __VA_ARGS__))
