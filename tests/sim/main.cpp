// klog_sim: runs the cluster simulator for a range of seeds. docs/simulator.md describes it.
#include <cstdio>
#include <cstring>
#include <map>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include "base/strings.h"
#include "runtime/posix/descriptor.h"
#include "sim/cluster/scenario.h"

namespace klog::sim {
namespace {

constexpr std::uint64_t seeds_per_determinism_check = 10;
constexpr unsigned seconds_until_hung = 600;

struct SeedRange {
  std::uint64_t first = 0, last = 0;
};

std::optional<SeedRange> parse_seeds(std::string_view text) {
  const std::size_t dots = text.find("..");
  const auto first = parse_integer<std::uint64_t>(text.substr(0, dots));
  const auto last = dots == std::string_view::npos ? first : parse_integer<std::uint64_t>(text.substr(dots + 2));
  if (!first || !last || *last < *first) return std::nullopt;
  return SeedRange{*first, *last};
}

std::optional<Summary> run_seed(std::uint64_t seed) {
  Result<Summary> summary = run_scenario(seed);
  if (summary && seed % seeds_per_determinism_check == 0) {
    const Result<Summary> again = run_scenario(seed);
    if (!again || again->trace != summary->trace) summary = broken("a second run took another course");
  }
  if (summary) return *summary;
  fmt::print(stderr, "seed {}: {}\n", seed, summary.error());
  return std::nullopt;
}

// Each seed has a process of its own, so that a failed assertion names its seed and does not end the batch.
class Batch {
 public:
  explicit Batch(std::string_view program) : program_{program} {}

  void run(SeedRange seeds, unsigned jobs) {
    for (std::uint64_t index = 0; index <= seeds.last - seeds.first; ++index) {
      if (running_.size() == jobs) collect();
      launch(seeds.first + index);
    }
    while (!running_.empty()) collect();
  }

  void add(std::uint64_t seed, const std::optional<Summary>& summary) {
    if (!summary) {
      ++failed_;
      return fmt::print(stderr, "seed {} failed; replay it with: KLOG_SIM_LOG=1 {} --seeds {}\n", seed, program_, seed);
    }
    ++passed_;
    total_.activity += summary->activity;
    total_.acknowledged += summary->acknowledged;
    total_.transactions += summary->transactions;
    total_.uploads += summary->uploads;
    total_.voter_changes += summary->voter_changes;
    total_.events += summary->events;
  }

  bool report() const {
    const auto& [elections, isr_changes, truncations, moves] = total_.activity;
    fmt::print(
        "{} passed, {} failed: {} events, {} acknowledged records, {} committed transactions, {} uploads, "
        "{} elections, {} ISR changes, {} truncations, {} changes of replicas, {} of voters\n",
        passed_, failed_, total_.events, total_.acknowledged, total_.transactions, total_.uploads, elections,
        isr_changes, truncations, moves, total_.voter_changes);
    const bool too_calm =
        passed_ > 1 && std::min({elections, isr_changes, truncations, moves, total_.voter_changes}) == 0;
    if (too_calm) fmt::print(stderr, "a batch must see each kind of change at least once; run more seeds\n");
    return failed_ == 0 && !too_calm;
  }

 private:
  struct Child {
    std::uint64_t seed;
    posix::Descriptor summary;
  };

  void launch(std::uint64_t seed) {
    std::array<int, 2> pipe{};
    const pid_t child = ::pipe(pipe.data()) == 0 ? ::fork() : -1;
    KLOG_ASSERT(child >= 0, posix::describe_errno(errno));
    const posix::Descriptor writing_end{pipe[1]};
    if (child == 0) {
      ::alarm(seconds_until_hung);
      const std::optional<Summary> summary = run_seed(seed);
      std::exit(summary && ::write(writing_end.get(), &*summary, sizeof *summary) > 0 ? 0 : 1);
    }
    running_.emplace(child, Child{.seed = seed, .summary = posix::Descriptor{pipe[0]}});
  }

  void collect() {
    int status = 0;
    const auto ended = running_.extract(::wait(&status));
    const Child& child = ended.mapped();
    if (WIFSIGNALED(status)) fmt::print(stderr, "seed {}: {}\n", child.seed, ::strsignal(WTERMSIG(status)));
    Summary summary;
    const bool passed = status == 0 && ::read(child.summary.get(), &summary, sizeof summary) == sizeof summary;
    add(child.seed, passed ? std::optional{summary} : std::nullopt);
  }

  std::string_view program_;
  std::map<pid_t, Child> running_;
  Summary total_;
  int passed_ = 0, failed_ = 0;
};

int run(std::span<char*> arguments) {
  std::optional<SeedRange> seeds;
  unsigned jobs = std::max(std::thread::hardware_concurrency(), 1U);
  bool understood = arguments.size() % 2 == 1;
  for (std::size_t i = 1; understood && i < arguments.size(); i += 2) {
    const std::string_view flag = arguments[i], value = arguments[i + 1];
    if (flag == "--seeds") {
      seeds = parse_seeds(value);
    } else if (flag == "--jobs") {
      jobs = parse_integer<unsigned>(value).value_or(0);
    } else {
      understood = false;
    }
  }
  if (!understood || !seeds || jobs == 0) {
    fmt::print(stderr, "usage: klog_sim --seeds FIRST[..LAST] [--jobs COUNT]\n");
    return 2;
  }
  Batch batch{arguments[0]};
  if (seeds->first == seeds->last) {
    batch.add(seeds->first, run_seed(seeds->first));  // In this process, for a debugger.
  } else {
    batch.run(*seeds, jobs);
  }
  return batch.report() ? 0 : 1;
}

}  // namespace
}  // namespace klog::sim

int main(int count, char** arguments) { return klog::sim::run({arguments, static_cast<std::size_t>(count)}); }
