#include "devcluster/logs.h"

#include <algorithm>
#include <fstream>

namespace klog::devcluster {
namespace {

class LogCursor {
 public:
  LogCursor(const Layout& layout, NodeId id) : id_{id}, file_{layout.log_of(id)} {}

  // A line without a time, such as an error at exit, keeps that of the line before.
  bool advance() {
    if (!std::getline(file_, line_)) return false;
    constexpr std::string_view json_opening = R"({"time":")";
    const std::string_view rest =
        std::string_view{line_}.substr(line_.starts_with(json_opening) ? json_opening.size() : 0);
    if (rest.starts_with("20")) time_ = rest.substr(0, rest.find('Z'));
    return true;
  }

  NodeId id() const { return id_; }
  const std::string& line() const { return line_; }
  const std::string& time() const { return time_; }

 private:
  NodeId id_;
  std::ifstream file_;
  std::string line_, time_;
};

}  // namespace

void read_logs(const Layout& layout, const std::vector<NodeId>& ids,
               const std::function<void(NodeId, std::string_view)>& each) {
  std::vector<LogCursor> cursors;
  for (const NodeId id : ids) {
    if (!cursors.emplace_back(layout, id).advance()) cursors.pop_back();
  }
  while (!cursors.empty()) {
    const auto earliest = std::ranges::min_element(cursors, {}, &LogCursor::time);
    each(earliest->id(), earliest->line());
    if (!earliest->advance()) cursors.erase(earliest);
  }
}

std::string last_words(const Layout& layout, NodeId id) {
  constexpr std::string_view prefix = "klog: ";
  std::string last;
  read_logs(layout, {id}, [&](NodeId, std::string_view line) {
    if (!line.empty()) last = line.substr(line.starts_with(prefix) ? prefix.size() : 0);
  });
  return last;
}

}  // namespace klog::devcluster
