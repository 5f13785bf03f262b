// All targets are in one program, so that it is linked once. libFuzzer passes over flags that start with two dashes.
//
//   klog_fuzz --list
//   klog_fuzz --target=NAME --write-seeds=DIRECTORY
//   klog_fuzz --target=NAME [libFuzzer's flags] [CORPUS... | INPUT...]
#include <cstdlib>
#include <optional>
#include <span>

#include "fuzz/target.h"
#include "runtime/posix_disk.h"

namespace klog::fuzz {
namespace {

constexpr const Target* all_targets[] = {
    &requests,        &responses,        &batches,    &codecs,       &peers,   &segments, &state_files, &journal,
    &internal_topics, &metadata_records, &properties, &record_input, &formats, &patterns, &s3_text,     &logins};

const Target* chosen_target = nullptr;

std::optional<std::string_view> flag_value(std::span<char*> arguments, std::string_view prefix) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(prefix)) return argument.substr(prefix.size());
  }
  return std::nullopt;
}

void write_seeds(std::string_view directory) {
  PosixDisk disk;
  int number = 0;
  for (const std::string& seed : chosen_target->seeds()) {
    must(must(disk.open(fmt::format("{}/{:04}", directory, number++), Disk::Open::fresh))->append(seed));
  }
}

// The exit status, if the arguments ask for something else than fuzzing.
std::optional<int> obey(std::span<char*> arguments) {
  if (flag_value(arguments, "--list")) {
    for (const Target* target : all_targets) fmt::print("{}\n", target->name);
    return 0;
  }
  for (const Target* target : all_targets) {
    if (target->name == flag_value(arguments, "--target=")) chosen_target = target;
  }
  if (chosen_target == nullptr) {
    fmt::print(stderr, "pass --target=NAME, with a name that --list prints\n");
    return 2;
  }
  const auto directory = flag_value(arguments, "--write-seeds=");
  if (!directory) return std::nullopt;
  write_seeds(*directory);
  return 0;
}

}  // namespace
}  // namespace klog::fuzz

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's.
extern "C" __thread std::uintptr_t __sancov_lowest_stack;

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  if (const auto status = klog::fuzz::obey({*arguments, static_cast<std::size_t>(*count)})) std::exit(*status);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  // libFuzzer counts the stack's depth as coverage. That varies with where the stack lies, so no run would repeat.
  const std::uintptr_t lowest_stack = __sancov_lowest_stack;
  klog::fuzz::chosen_target->run({data, size});
  __sancov_lowest_stack = lowest_stack;
  return 0;
}
// NOLINTEND(readability-identifier-naming)
