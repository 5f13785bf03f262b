// `klog dev-cluster up`, `run` and `down`.
#include "base/strings.h"
#include "cmd/dev_cluster.h"
#include "cmd/output.h"
#include "cmd/setting_flags.h"
#include "devcluster/launch.h"
#include "devcluster/secrets.h"
#include "tools/input_file.h"
#include "tools/topic_apply.h"

namespace klog::cmd {
namespace {

// What `run` exits with when the command never ran, as env(1) and timeout(1) do.
constexpr int exit_no_cluster = 125;

std::vector<Flag> dev_up_flags() {
  return {{"-n,--nodes", "N", "How many brokers (default: 3)"},
          {"--port", "PORT",
           "The first broker's port, with the rest after it; 0 picks free ones (default: 9092, and 0 for run)"},
          {"--listen", "ADDR", "The address to bind (default: 127.0.0.1)"},
          {"--advertise", "HOST", "The host that clients are told to use (default: the one by which they arrived)"},
          {"--tls", "", "Serve clients over TLS, with certificates of its own; 'env' prints what a client needs"},
          {"--sasl", "", "Have clients log in, and make a user named admin"},
          {"--dir", "DIR", "Where the data and logs go"},
          {"--topic", "NAME[:PARTITIONS[:REPLICAS]]", "Create this topic if it is missing", true},
          {"--seed", "FILE", "Apply this file of topics, and load the records that it names into those that are new"},
          {"--set", "KEY=VALUE", "A setting for every broker, by its name in Kafka", true}};
}

Result<std::string> parse_dev_host(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const auto is_allowed = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view{".-_:%"}.contains(c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_allowed) && std::ranges::count(text, ':') != 1)
    return std::string{text};
  return usage_error(fmt::format("{} is not a host", quote(text)), "give a name or an IP address, without a port");
}

// Finds what faults it can before any broker starts.
Status add_seed(const std::string& path, devcluster::UpOptions& options) {
  const std::vector<tools::DeclaredTopic> topics = KLOG_TRY(tools::read_topic_file(path));
  for (const auto& [topic, records] : topics) {
    if (records) KLOG_TRY(tools::InputFile::check(*records));
    if (std::ranges::count(options.topics, topic.name, &devcluster::TopicPlan::name) > 0) {
      return usage_error(fmt::format("both --topic and --seed name topic {}", quote(topic.name)), "drop that --topic");
    }
  }
  options.seed = [topics](const devcluster::Layout& layout) -> Status {
    const client::Security security = KLOG_TRY(devcluster::local_security(layout));
    const std::vector<Address> local = layout.bootstrap();
    // What --advertise names need not be reachable from this machine.
    return tools::seed_topics(
        {.bootstrap = local, .security = security, .on_warning = warn, .broker_host = local.front().host}, topics,
        layout.seeding_note());
  };
  return {};
}

Result<devcluster::UpOptions> dev_up_options(const Arguments& args) {
  devcluster::UpOptions options;
  options.size = KLOG_TRY(args.integer<int>("--nodes", 1, devcluster::max_brokers));
  options.port = KLOG_TRY(args.integer<std::uint16_t>("--port"));
  options.listen_host = KLOG_TRY(args.parsed("--listen", parse_dev_host));
  options.advertised_host = KLOG_TRY(args.parsed("--advertise", parse_dev_host));
  options.directory = args.text("--dir");
  options.tls = args.has("--tls");
  options.sasl = args.has("--sasl");
  if (options.directory == "") return usage_error("--dir is empty", "name a directory");
  const Arguments::Pairs settings = KLOG_TRY(setting_pairs(args, "--set"));
  for (const auto& [name, value] : settings) options.settings[name] = value;
  for (const std::string& text : args.all("--topic")) {
    const auto topic = devcluster::TopicPlan::parse(text);
    if (!topic) return usage_error("--topic: " + topic.error().cause, topic.error().fix);
    options.topics.push_back(*topic);
  }
  if (const auto path = args.text("--seed")) KLOG_TRY(add_seed(*path, options));
  return options;
}

Result<int> dev_up(const Arguments& args) {
  const devcluster::Home home = KLOG_TRY(dev_home(args));
  const devcluster::UpOptions options = KLOG_TRY(dev_up_options(args));
  devcluster::Launch launch = KLOG_TRY(devcluster::up(home, options));
  for (const std::string& warning : launch.ready.warnings) warn(warning);
  const auto announce = [&](std::string_view state, std::string_view way_out) {
    print_dev_status(args, home, launch.ready.status);
    note(fmt::format("\nThe dev cluster is {}. {} stops it.", state, way_out));
  };

  if (!launch.leash || args.has("--detach")) {
    if (launch.leash) launch.leash->release();
    announce(launch.leash ? "ready" : "already running", fmt::format("'{}'", home.command("down")));
    return exit_done;
  }
  const int signal = KLOG_TRY(devcluster::wait_in_foreground(*launch.leash, [&] { announce("ready", "Ctrl-C"); }));
  if (signal == 0) return exit_done;
  KLOG_TRY(devcluster::down(home, devcluster::Data::keep));
  return exit_on_signal(signal);
}

Result<int> dev_run(const Arguments& args) {
  using devcluster::Data;
  const auto refuse = [](const Error& error) { return report(error) == exit_usage ? exit_usage : exit_no_cluster; };
  const Result<devcluster::UpOptions> options = dev_up_options(args);
  if (!options) return refuse(options.error());
  // Not KLOG_DEV_CLUSTER, which inside another `run` names that one's cluster.
  const auto home = devcluster::Home::of(args.text("--name").value_or(devcluster::temporary_name()));
  auto started = home ? devcluster::up_temporary(*home, *options) : fail(home.error());
  if (!started) return refuse(started.error());
  devcluster::Launch& launch = started->launch;
  for (const std::string& warning : launch.ready.warnings) warn(warning);

  const devcluster::Layout& layout = launch.ready.status.layout;
  const Result<devcluster::Variables> variables = devcluster::variables_of(*home, layout);
  const Result<int> status = variables ? devcluster::run_to_end(args.all("CMD"), *variables) : fail(variables.error());
  if (!status) return refuse(status.error());
  const bool keep = *status != 0 && args.has("--keep-on-failure");
  if (keep) {
    started->sweeper.dismiss();
    launch.leash->release();
    warn(fmt::format("the command failed, so the cluster's data is kept in {}; see '{}', and delete it with '{}'",
                     layout.directory, home->command("logs"), home->command("down --wipe")));
  }
  const auto downed = devcluster::down(*home, keep ? Data::keep : launch.is_new ? Data::wipe : Data::disown);
  downed ? started->sweeper.dismiss() : warn(downed.error().message());
  return status;
}

Result<int> dev_down(const Arguments& args) {
  const devcluster::Home home = KLOG_TRY(dev_home(args));
  const bool wipe = args.has("--wipe");
  const auto [was_running, wiped] =
      KLOG_TRY(devcluster::down(home, wipe ? devcluster::Data::wipe : devcluster::Data::keep));
  if (args.json()) {
    std::string line;
    JsonWriter{line}
        .begin_object()
        .field("name", home.name())
        .field("stopped", was_running)
        .field("wiped", wiped)
        .end_object();
    print_line(line);
  }
  note(fmt::format("Dev cluster '{}' {}{}.", home.name(), was_running ? "is down" : "was not running",
                   wiped         ? ", and its data is deleted"
                   : was_running ? ", and its data is kept"
                                 : ""));
  return exit_done;
}

}  // namespace

Command dev_up_command() {
  return {.name = "up",
          .summary = "Start the cluster, and report when it is ready for clients",
          .details =
              "Data stays until 'down --wipe', and so do the flags that made the cluster: a plain 'up' brings "
              "it back as it was.\n"
              "If the cluster is running, this creates the missing topics, and fails if other flags disagree.",
          .flags = dev_up_flags() +
                   std::vector<Flag>{dev_name_flag(), {"-d,--detach", "", "Return, and leave the cluster running"}},
          .examples = {{"klog dev-cluster up -d -n 5 --topic orders:6", "Five brokers, and a topic of six partitions"},
                       {"klog dev-cluster up -d --seed seed.json", "Start with the topics and records of a file"},
                       {"klog dev-cluster up --name test --port 0", "A second cluster, on free ports, until Ctrl-C"}},
          .run = dev_up};
}

Command dev_run_command() {
  return {.name = "run",
          .summary = "Run a command against a cluster of its own, and leave nothing behind",
          .details =
              "The command finds the cluster in KLOG_BROKERS, KAFKA_BOOTSTRAP_SERVERS and KLOG_DEV_CLUSTER. "
              "The exit status is the command's, or 125 if the cluster cannot start.",
          .flags = dev_up_flags() +
                   std::vector<Flag>{{"--name", "NAME", "The cluster's name (default: a random one)"},
                                     {"--keep-on-failure", "", "Keep the data and logs if the command fails"}},
          .trailing = "CMD",
          .examples = {{"klog dev-cluster run --topic orders:6 -- pytest", "Run tests that need a topic"}},
          .run = dev_run};
}

Command dev_down_command() {
  return {.name = "down",
          .summary = "Stop the cluster",
          .flags = {{"--wipe", "", "Also delete its data and logs, and nothing else"}, dev_name_flag()},
          .examples = {{"klog dev-cluster down --wipe", "Make the next 'up' start from nothing"}},
          .run = dev_down};
}

}  // namespace klog::cmd
