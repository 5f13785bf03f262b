// `klog dev-cluster snapshot`.
#include "base/strings.h"
#include "base/units.h"
#include "cmd/dev_cluster.h"
#include "cmd/output.h"
#include "devcluster/snapshots.h"

namespace klog::cmd {
namespace {

void print_snapshot_json(const devcluster::Snapshot& snapshot) {
  std::string line;
  JsonWriter json{line};
  json.begin_object().field("name", snapshot.name).field("timestamp", snapshot.saved);
  json.field("bytes", snapshot.bytes).field("dir", snapshot.path).end_object();
  print_line(line);
}

Result<int> dev_snapshot_save(const Arguments& args) {
  const devcluster::Home home = KLOG_TRY(dev_home(args));
  const auto [snapshot, warnings] = KLOG_TRY(devcluster::save_snapshot(home, *args.text("SNAPSHOT")));
  for (const std::string& warning : warnings) warn(warning);
  if (args.json()) print_snapshot_json(snapshot);
  note(fmt::format("Saved snapshot {} ({}).", quote(snapshot.name), format_size(snapshot.bytes)));
  return exit_done;
}

Result<int> dev_snapshot_restore(const Arguments& args) {
  const devcluster::Home home = KLOG_TRY(dev_home(args));
  const devcluster::Restored restored = KLOG_TRY(devcluster::restore_snapshot(home, *args.text("SNAPSHOT")));
  for (const std::string& warning : restored.warnings) warn(warning);
  if (args.json()) print_snapshot_json(restored.snapshot);
  note(fmt::format("Restored snapshot {}.{}", quote(restored.snapshot.name),
                   restored.is_running ? "" : fmt::format(" '{}' starts the cluster.", home.command("up -d"))));
  return exit_done;
}

Result<int> dev_snapshot_list(const Arguments& args) {
  const devcluster::Home home = KLOG_TRY(dev_home(args));
  const devcluster::Snapshots found = KLOG_TRY(devcluster::list_snapshots(home));
  for (const std::string& warning : found.warnings) warn(warning);
  Table table{{"NAME", "SAVED", "SIZE"}};
  for (const devcluster::Snapshot& snapshot : found.all) {
    if (args.json()) print_snapshot_json(snapshot);
    table.add(snapshot.name, format_time(snapshot.saved), format_size(snapshot.bytes));
  }
  if (!args.json()) table.print();
  return exit_done;
}

}  // namespace

Command dev_snapshot_command() {
  const Positional name{.name = "SNAPSHOT", .help = "The snapshot's name, which may be any text"};
  return {
      .name = "snapshot",
      .summary = "Save the cluster's topics, records, offsets and transactions, and go back to them",
      .details = "The cluster may be running or down. Its snapshots last until 'down --wipe'.",
      .examples = {{"klog dev-cluster snapshot save seeded", "Keep the present state"},
                   {"klog dev-cluster snapshot restore seeded", "Go back to it"}},
      .subcommands = {
          {.name = "save",
           .summary = "Copy the data of all brokers, as of one moment",
           .details = "The brokers are paused meanwhile, and keep their clients. It replaces a snapshot of that name.",
           .positionals = {name},
           .flags = {dev_name_flag()},
           .examples = {{"klog dev-cluster snapshot save 'before the migration'", "Keep the present state"}},
           .run = dev_snapshot_save},
          {.name = "restore",
           .summary = "Replace the cluster's data with a snapshot's",
           .details = "All that came after the snapshot is lost. In a running cluster every fault ends, and every "
                      "broker starts anew on its own port; this returns when they are ready.",
           .positionals = {name},
           .flags = {dev_name_flag()},
           .examples = {{"klog dev-cluster snapshot restore seeded", "Give the next test a known state"}},
           .run = dev_snapshot_restore},
          {.name = "list",
           .summary = "List the snapshots, oldest first",
           .flags = {dev_name_flag()},
           .examples = {{"klog dev-cluster snapshot list", "See what there is to go back to"}},
           .run = dev_snapshot_list}}};
}

}  // namespace klog::cmd
