#pragma once

#include <cstdint>
#include <string_view>

#include <fmt/format.h>

namespace klog {

enum class LogLevel : std::uint8_t { debug, info, warn, error };

// Where a node tells what it did. Text from a client or a disk goes through quote() first.
// Threads: the loop only.
class Logger {
 public:
  virtual ~Logger() = default;

  template <class... Args>
  void debug(fmt::format_string<Args...> format, Args&&... args) {
    log(LogLevel::debug, format, fmt::make_format_args(args...));
  }
  template <class... Args>
  void info(fmt::format_string<Args...> format, Args&&... args) {
    log(LogLevel::info, format, fmt::make_format_args(args...));
  }
  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    log(LogLevel::warn, format, fmt::make_format_args(args...));
  }
  template <class... Args>
  void error(fmt::format_string<Args...> format, Args&&... args) {
    log(LogLevel::error, format, fmt::make_format_args(args...));
  }

  void set_level(LogLevel lowest) { lowest_ = lowest; }

 private:
  virtual void write(LogLevel level, std::string_view message) = 0;

  void log(LogLevel level, fmt::string_view format, fmt::format_args args) {
    if (level >= lowest_) write(level, fmt::vformat(format, args));
  }

  LogLevel lowest_ = LogLevel::info;
};

}  // namespace klog
