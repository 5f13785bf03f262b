#include "tools/record_command.h"

#include <algorithm>
#include <array>
#include <vector>

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/base64.h"
#include "runtime/posix/descriptor.h"

namespace klog::tools {
namespace {

constexpr std::array<std::string_view, 6> record_variables{
    "KLOG_TOPIC=", "KLOG_PARTITION=", "KLOG_OFFSET=", "KLOG_TIMESTAMP=", "KLOG_KEY=", "KLOG_KEY_BASE64="};

std::vector<std::string> environment_for(const TopicPartition& partition, const record::Record& record) {
  std::vector<std::string> variables{
      "KLOG_TOPIC=" + partition.topic, fmt::format("KLOG_PARTITION={}", partition.partition),
      fmt::format("KLOG_OFFSET={}", record.offset), fmt::format("KLOG_TIMESTAMP={}", record.timestamp)};
  if (record.key) {  // A variable cannot hold a zero byte.
    variables.push_back(record.key->contains('\0') ? "KLOG_KEY_BASE64=" + encode_base64(*record.key)
                                                   : fmt::format("KLOG_KEY={}", *record.key));
  }
  for (char* const* entry = environ; *entry; ++entry) {
    const std::string_view variable = *entry;
    const auto names_it = [&](std::string_view name) { return variable.starts_with(name); };
    if (std::ranges::none_of(record_variables, names_it)) variables.emplace_back(variable);
  }
  return variables;
}

std::vector<char*> c_strings_of(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::unexpected<Error> not_started(int error) {
  return fail(ErrorCode::io_error, fmt::format("could not be started ({})", posix::describe_errno(error)));
}

// Unlike a pipe, a file needs no feeding, whether the command reads all of it or none.
Result<posix::Descriptor> file_holding(std::string_view bytes) {
  posix::Descriptor file{::memfd_create("klog-record", MFD_CLOEXEC)};
  if (!file) return not_started(errno);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written = posix::uninterrupted(
        [&] { return ::pwrite(file.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(done)); });
    if (written < 0) return not_started(errno);
    done += static_cast<std::size_t>(written);
  }
  return file;
}

// An error's cause completes "the command ...".
Status run_shell(const std::string& command, std::vector<std::string> variables, std::string_view input) {
  const posix::Descriptor file = KLOG_TRY(file_holding(input));
  std::vector<std::string> words{"sh", "-c", command};
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, file.get(), STDIN_FILENO);
  pid_t child = 0;
  const int error =
      ::posix_spawn(&child, "/bin/sh", &actions, nullptr, c_strings_of(words).data(), c_strings_of(variables).data());
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return not_started(error);

  int status = 0;
  if (posix::uninterrupted([&] { return ::waitpid(child, &status, 0); }) < 0) {
    return fail(ErrorCode::io_error, fmt::format("could not be waited for ({})", posix::describe_errno(errno)));
  }
  if (WIFSIGNALED(status)) return fail(ErrorCode::invalid_input, fmt::format("died of signal {}", WTERMSIG(status)));
  if (WEXITSTATUS(status) == 0) return {};
  return fail(ErrorCode::invalid_input, fmt::format("exited with status {}", WEXITSTATUS(status)));
}

}  // namespace

Status run_for_record(const std::string& command, const TopicPartition& partition, const record::Record& record) {
  const Status ran = run_shell(command, environment_for(partition, record), record.value.value_or(""));
  if (ran) return {};
  return fail(ran.error().code,
              fmt::format("the command {} for offset {} of {}", ran.error().cause, record.offset, partition),
              fmt::format("see the record with `klog consume {} -p {} -o {} -n 1 --json`", partition.topic,
                          partition.partition, record.offset));
}

}  // namespace klog::tools
