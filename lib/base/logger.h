#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/event.h"

namespace klog {

enum class LogLevel : std::uint8_t { debug, info, warn, error };
enum class LogFormat : std::uint8_t { text, json };

// Where a node tells what it did. Text from a client or a disk goes through quote() first.
// Threads: the loop only.
class Logger {
 public:
  virtual ~Logger() = default;

  template <class... Args>
  void debug(fmt::format_string<Args...> format, Args&&... args) {
    log(LogLevel::debug, format, std::forward<Args>(args)...);
  }
  template <class... Args>
  void info(fmt::format_string<Args...> format, Args&&... args) {
    log(LogLevel::info, format, std::forward<Args>(args)...);
  }
  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    log(LogLevel::warn, format, std::forward<Args>(args)...);
  }
  template <class... Args>
  void error(fmt::format_string<Args...> format, Args&&... args) {
    log(LogLevel::error, format, std::forward<Args>(args)...);
  }

  // Only a dev cluster and the simulator listen. Where making an event takes time, ask for the sink first.
  void tell(Event event) {
    if (sink_ != nullptr) sink_->take(std::move(event));
  }
  // It also becomes a line of the log.
  void tell(LogLevel level, Event event) {
    log(level, "{}", event.message);
    tell(std::move(event));
  }
  EventSink* event_sink() const { return sink_; }

  void set_event_sink(EventSink& sink) { sink_ = &sink; }
  void set_level(LogLevel lowest) { lowest_ = lowest; }
  void set_format(LogFormat format) { format_ = format; }
  LogFormat line_format() const { return format_; }

 private:
  virtual void write(LogLevel level, std::string_view message) = 0;

  template <class... Args>
  void log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
    if (level >= lowest_) write(level, fmt::format(format, std::forward<Args>(args)...));
  }

  LogLevel lowest_ = LogLevel::info;
  LogFormat format_ = LogFormat::text;
  EventSink* sink_ = nullptr;
};

}  // namespace klog
