#include <unistd.h>

#include "cmd/client_flags.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "cmd/stop_watcher.h"
#include "tools/pipe_run.h"

namespace klog::cmd {
namespace {

Result<client::Settings> pipe_settings(const Arguments& args) {
  const std::string group = args.text("--group").value_or("");
  if (group.empty()) return usage_error("the pipe needs a group, to keep its place", "name one with -g");
  const auto batch_records = KLOG_TRY(args.integer<std::size_t>("--batch-records", 1));
  client::Settings settings = KLOG_TRY(producer_settings(args, {.metadata_max_age = 5s, .max_poll_records = 50'000}));
  if (batch_records) settings.max_poll_records = *batch_records;
  settings.group_id = group;
  const std::string id = "klog-pipe-" + group;
  if (settings.transactional_id.value_or(id) != id) {
    return usage_error("a pipe's transactional id follows from its group", "leave transactional.id out");
  }
  if (!settings.read_committed) {
    return usage_error("a pipe reads only what is committed, or it would commit what was aborted",
                       "leave isolation.level out");
  }
  return with_transactional_id(std::move(settings), id);
}

Result<int> run_pipe(const Arguments& args) {
  tools::PipeJob job{args.all("SOURCE").front(), args.all("DEST").front(), args.all("CMD"), args.json(),
                     args.has("--exit")};
  if (job.source == job.destination && !job.stop_at_end) {
    return usage_error("the pipe would read its own output for ever", "name another topic as DEST, or pass -e");
  }
  client::Settings settings = KLOG_TRY(pipe_settings(args));
  tools::PipeRun run{std::move(settings), std::move(job)};
  const StopWatcher watcher{[&run] { run.stop(); }, {.grace = 2s, .stops_before_grace = 2}};
  const Status status = run.run();
  const std::optional<int> stopped = watcher.exit_status();
  if (!status) return stopped.value_or(report(status.error()));
  if (stopped || ::isatty(STDERR_FILENO) == 1) note(run.outcome());
  return stopped.value_or(exit_done);
}

}  // namespace

Command pipe_command() {
  std::vector<Flag> flags{
      {"-g,--group", "GROUP", "The group whose offsets keep the pipe's place (required)"},
      {"-e,--exit", "", "Stop at the end that SOURCE had at the start"},
      {"--batch-records", "N", "The most records for one run of CMD and one transaction (default: 50000)"},
  };
  return {.name = "pipe",
          .summary = "Pass a topic's records through a command into another topic, exactly once",
          .details =
              "Each batch of committed input goes through one run of CMD. Its output and the input's offsets commit in "
              "one transaction, so after any crash the pipe goes on where it was. A failing CMD ends the pipe, and "
              "nothing of its batch is written. Without CMD the pipe copies.\n"
              "CMD reads values as lines and prints one line for each. Keys, headers and timestamps are kept, and "
              "tombstones pass by. With --json it reads record objects, and prints any number of them.\n"
              "The transactional id is klog-pipe-GROUP, so a second copy fences the first.",
          .positionals = {{.name = "SOURCE", .help = "The topic to read"},
                          {.name = "DEST", .help = "The topic to write to, partitioned by key"}},
          .flags = std::move(flags) + producer_flags() + client_flags(),
          .trailing = "CMD",
          .trailing_is_optional = true,
          .examples = {{"klog pipe in out -g shout -e -- tr a-z A-Z", "Change each value, up to the present end"},
                       {"klog pipe orders paid -g paid --json -- jq -c 'select(.value == \"paid\")'",
                        "Keep some records, and follow the topic"}},
          .run = run_pipe};
}

}  // namespace klog::cmd
