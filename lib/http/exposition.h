#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/latencies.h"

namespace klog::http {

// Writes Prometheus's text format. The samples of a family follow the call that begins it.
class Exposition {
 public:
  static constexpr std::string_view content_type = "text/plain; version=0.0.4; charset=utf-8";
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  // Names get "klog_" in front.
  Exposition& gauge(std::string_view name, std::string_view help) { return begin(name, "gauge", help); }
  Exposition& counter(std::string_view name, std::string_view help) { return begin(name, "counter", help); }
  Exposition& histogram(std::string_view name, std::string_view help) { return begin(name, "histogram", help); }

  void sample(auto number, Labels labels = {}) { write("", labels, {}, fmt::format("{}", number)); }
  void sample(const Latencies& latencies, Labels labels);

  std::string take() { return std::move(text_); }

 private:
  Exposition& begin(std::string_view name, std::string_view type, std::string_view help);
  void write(std::string_view suffix, Labels labels, std::string_view bound, std::string_view value);

  std::string text_, family_;
};

}  // namespace klog::http
