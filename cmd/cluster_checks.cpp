// `klog cluster health` and `doctor`.

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/cluster.h"
#include "cmd/output.h"
#include "tools/doctor.h"
#include "tools/health.h"

namespace klog::cmd {
namespace {

// A problem has only the fields that apply to its kind.
void write_verdict(JsonWriter& json, std::span<const tools::Problem> problems) {
  json.field("healthy", problems.empty()).key("problems").begin_array();
  for (const tools::Problem& problem : problems) {
    json.begin_object().field("kind", problem.kind).field("message", problem.message);
    if (problem.broker) json.field("broker", problem.broker);
    if (problem.partition)
      json.field("topic", problem.partition->topic).field("partition", problem.partition->partition);
    if (problem.group) json.field("group", problem.group);
    if (problem.lag) json.field("lag", problem.lag);
    if (problem.free_bytes) json.field("free_bytes", problem.free_bytes);
    json.end_object();
  }
  json.end_array();
}

// Not a table, which would cut long messages short.
void print_problems(std::span<const tools::Problem> problems) {
  std::string lines;
  for (const tools::Problem& problem : problems)
    lines += fmt::format("{}: {}\n", problem.kind, printable(problem.message));
  print(lines);
}

Result<tools::FreeSpace> parse_free_space(std::string_view word) {
  if (!word.ends_with('%')) {
    const std::int64_t bytes = KLOG_TRY(parse_size(word));
    return bytes;
  }
  const double percent = parse_number<double>(word.substr(0, word.size() - 1)).value_or(-1);
  if (percent >= 0 && percent <= 100) return tools::Percent{percent};
  return usage_error(fmt::format("{} is no share of a disk", quote(word)), "give 0% to 100%, or a size such as 20GiB");
}

Result<int> check_cluster_health(const Arguments& args) {
  tools::HealthLimits limits{.groups = args.all("--group")};
  limits.max_lag = KLOG_TRY(args.integer<std::int64_t>("--max-lag"));
  limits.min_free = KLOG_TRY(args.parsed("--min-free", parse_free_space));
  if (args.has("--group") && !limits.max_lag) {
    return usage_error("--group has no limit to check", "say with --max-lag how many records it may be behind");
  }
  const std::optional<Duration> patience = KLOG_TRY(args.duration("--wait"));
  const client::Settings settings = KLOG_TRY(client_settings(args, inspection_defaults()));
  tools::AdminSession session{settings};
  const auto problems = KLOG_TRY(tools::check_health(session, limits, patience.value_or(Duration{})));

  if (args.json()) {
    std::string line;
    JsonWriter json{line};
    write_verdict(json.begin_object(), problems);
    json.end_object();
    print_line(line);
  } else {
    print_problems(problems);
    // Cron mails whatever a job prints.
    if (problems.empty() && stdout_is_terminal()) note("The cluster is healthy.");
  }
  return problems.empty() ? exit_done : exit_problem_found;
}

void print_diagnosis_json(const tools::Diagnosis& diagnosis, std::string_view source,
                          std::span<const tools::Problem> problems) {
  std::string line;
  JsonWriter json{line};
  write_verdict(json.begin_object(), problems);
  json.field("cluster_id", diagnosis.cluster_id).field("source", source).key("addresses").begin_array();
  for (const tools::Contact& contact : diagnosis.contacts) {
    json.begin_object().field("address", contact.address).field("broker", contact.broker).field("ok", !contact.problem);
    json.field("latency_us", contact.latency ? std::optional{*contact.latency / 1us} : std::nullopt).end_object();
  }
  json.end_array().end_object();
  print_line(line);
}

void print_diagnosis_text(const tools::Diagnosis& diagnosis, std::string_view source,
                          std::span<const tools::Problem> problems) {
  print(fmt::format("Cluster   {}\nNamed by  {}\n\n", printable(diagnosis.cluster_id.value_or("-")), source));
  Table table{{"ADDRESS", "ROLE", "RESULT", "TIME"}};
  for (const tools::Contact& contact : diagnosis.contacts) {
    table.add(contact.address, contact.broker ? fmt::format("broker {}", *contact.broker) : "bootstrap",
              contact.problem ? "FAILED" : "ok", contact.latency ? format_duration(*contact.latency) : "-");
  }
  table.print();
  if (!problems.empty()) print("\n");
  print_problems(problems);
}

Result<int> examine_addresses(const Arguments& args) {
  const FoundCluster cluster = KLOG_TRY(find_cluster(args, inspection_defaults()));
  const tools::Diagnosis diagnosis = KLOG_TRY(tools::diagnose(cluster.settings));
  std::vector<tools::Problem> problems;
  for (const tools::Contact& contact : diagnosis.contacts) {
    if (contact.problem) problems.push_back(*contact.problem);
  }
  (args.json() ? print_diagnosis_json : print_diagnosis_text)(diagnosis, cluster.source, problems);
  if (diagnosis.cluster_id) return problems.empty() ? exit_done : exit_problem_found;
  if (diagnosis.lockout) return fail(*diagnosis.lockout);
  return fail(ErrorCode::cluster_unreachable,
              fmt::format("no broker answers at {}", fmt::join(cluster.settings.bootstrap, ", ")),
              fmt::format("check the addresses, which come from {}", cluster.source));
}

}  // namespace

Command cluster_health_command() {
  const std::vector<Flag> flags{
      {"--wait", "DURATION", "Keep looking for this long, until there is no problem"},
      {"--max-lag", "N", "How many records a group may be behind"},
      {"-g,--group", "GROUP", "A group that --max-lag holds for (default: all)", true},
      {"--min-free", "SIZE", "The space that each log directory must have left, such as 20GiB or 10%"}};
  return {.name = "health",
          .summary = "Look for dead brokers, offline or under-replicated partitions, late uploads, lag and full disks",
          .details =
              "It prints one line for each problem, and exits with 4 if there is any. Otherwise it prints nothing "
              "outside a terminal, which suits cron.",
          .flags = flags + inspection_flags(),
          .examples = {{"klog cluster health --group billing --max-lag 10000 --min-free 10%", "Alert on lag and disks"},
                       {"klog cluster health --wait 5m", "Let replicas catch up before the next restart"}},
          .run = check_cluster_health};
}

Command cluster_doctor_command() {
  return {.name = "doctor",
          .summary = "Try every address of the cluster from here, and name the one that fails",
          .details =
              "Clients connect to the addresses that brokers advertise, not to the one that you give. When listing "
              "topics works but producing hangs, one of those is usually wrong. It exits with 4 if one fails.",
          .flags = inspection_flags(),
          .examples = {{"klog cluster doctor -b localhost:29092", "Find out why a broker in a container is of no use"}},
          .run = examine_addresses};
}

}  // namespace klog::cmd
