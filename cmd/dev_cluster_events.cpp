// `klog dev-cluster events`.
#include <thread>

#include "base/strings.h"
#include "base/units.h"
#include "cmd/dev_cluster.h"
#include "cmd/output.h"
#include "cmd/stop_watcher.h"
#include "devcluster/event_files.h"
#include "runtime/posix/process.h"

namespace klog::cmd {
namespace {

constexpr Duration events_poll_interval = 100ms;

Result<devcluster::EventFilter> dev_event_filter(const Arguments& args) {
  devcluster::EventFilter filter{.topic = args.text("--topic"), .group = args.text("--group")};
  for (const std::string& list : args.all("--type")) KLOG_TRY(filter.add_types(list));
  filter.since =
      KLOG_TRY(args.parsed("--since", [](std::string_view text) { return parse_time(text, posix::wall_time()); }));
  return filter;
}

void print_events(std::span<const devcluster::StoredEvent> events, const devcluster::EventFilter& filter, bool json) {
  std::string lines;
  for (const devcluster::StoredEvent& event : events) {
    if (!filter.passes(event)) continue;
    lines += json ? event.json
                  : printable(fmt::format("{}  {:>2}  {:19}  {}", format_time(event.time), event.broker, event.type,
                                          event.message));
    lines += '\n';
  }
  print(lines);
}

Result<int> dev_events(const Arguments& args) {
  const devcluster::Home home = KLOG_TRY(dev_home(args));
  const devcluster::EventFilter filter = KLOG_TRY(dev_event_filter(args));
  const devcluster::Layout layout = KLOG_TRY(home.stored_layout());
  devcluster::EventReader reader{layout};
  print_events(reader.read_new(), filter, args.json());
  if (!args.has("--follow")) return exit_done;

  const StopWatcher watcher{[] {}, {.watch_stdout = true, .grace = 1s}};
  for (bool runs = true; runs; print_events(reader.read_new(), filter, args.json())) {
    if (const std::optional<int> status = watcher.exit_status()) return *status;
    std::this_thread::sleep_for(events_poll_interval);
    const auto status = home.send(devcluster::Report{});
    runs = status || status.error().code != ErrorCode::cluster_unreachable;
  }
  note(fmt::format("Dev cluster '{}' is down.", home.name()));
  return exit_done;
}

}  // namespace

Command dev_events_command() {
  return {.name = "events",
          .summary = "Print what has happened and why: elections, rebalances, refused requests and more",
          .details =
              "Each line has the time, the broker that tells of it, a type and one sentence. Repeats are counted and "
              "not listed. It works on a cluster that is down too.",
          .flags = {{"-f,--follow", "", "Go on printing, until the cluster is down"},
                    {"--type", "TYPE", "Only events of this type, such as rebalance or request_refused", true},
                    {"--topic", "TOPIC", "Only those about this topic"},
                    {"-g,--group", "GROUP", "Only those about this group"},
                    {"--since", "TIME", "Only those from this time on, such as -5m or now"},
                    dev_name_flag()},
          .examples = {{"klog dev-cluster events --follow", "Watch the cluster while your application runs"},
                       {"klog dev-cluster events --group billing", "Find out why a group keeps rebalancing"}},
          .run = dev_events};
}

}  // namespace klog::cmd
