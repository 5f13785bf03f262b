// Each broker and the supervisor keep an account of events: lines of JSON, as `events --json` prints them. It outlives
// its process, as that of a broker which has died matters most. Like a log it is never synced, and a line that is not
// whole is passed over. A full file is renamed to PATH.old, which bounds the account at twice that size.
#pragma once

#include "base/event.h"
#include "devcluster/layout.h"
#include "devcluster/system.h"

namespace klog::devcluster {

class EventWriter {
 public:
  static constexpr std::uint64_t largest_file = 2 << 20;

  explicit EventWriter(std::string path) : path_{std::move(path)} {}

  // On a full disk the event is lost.
  void write(Timestamp time, NodeId broker, const Event& event);

 private:
  std::string path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

struct StoredEvent {
  Timestamp time{};
  std::string type, broker, message;
  std::optional<std::string> topic, group;
  std::string json;
};

// An event passes if it meets every condition that is set.
struct EventFilter {
  std::vector<std::string> types;  // Any of them.
  std::optional<std::string> topic, group;
  std::optional<Timestamp> since;
  std::string text;  // In the type or the message, in any letter case.

  // Fails with `invalid_usage` for a type that no event has. Letter case and '-' for '_' do not matter.
  Status add_types(std::string_view list);
  bool passes(const StoredEvent& event) const;
};

class EventReader {
 public:
  explicit EventReader(const Layout& layout);

  // Those that it has not given yet, of all accounts, in order of time.
  std::vector<StoredEvent> read_new();

 private:
  struct Account {
    std::string path;
    Descriptor file{-1};
    std::string unfinished;

    void drain(std::vector<StoredEvent>& events);
  };

  std::vector<Account> accounts_;
};

}  // namespace klog::devcluster
