#include "tools/child_process.h"

#include <array>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "runtime/posix/descriptor.h"
#include "runtime/posix/process.h"

namespace klog::tools {
namespace {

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

Result<std::string> gather_output(posix::Descriptor pipe, std::size_t limit) {
  std::string output;
  std::vector<char> block(64 << 10);
  while (output.size() <= limit) {
    const ssize_t count = posix::uninterrupted([&] { return ::read(pipe.get(), block.data(), block.size()); });
    if (count < 0)
      return fail(ErrorCode::io_error, fmt::format("could not be read from ({})", posix::describe_errno(errno)));
    if (count == 0) return output;
    output.append(block.data(), static_cast<std::size_t>(count));
  }
  return fail(ErrorCode::invalid_input, "printed more than " + format_size(static_cast<std::int64_t>(limit)));
}

Status await_child(pid_t child) {
  int status = 0;
  if (posix::uninterrupted([&] { return ::waitpid(child, &status, 0); }) < 0) {
    return fail(ErrorCode::io_error, fmt::format("could not be waited for ({})", posix::describe_errno(errno)));
  }
  if (WIFSIGNALED(status)) return fail(ErrorCode::invalid_input, fmt::format("died of signal {}", WTERMSIG(status)));
  if (WEXITSTATUS(status) == 0) return {};
  return fail(ErrorCode::invalid_input, fmt::format("exited with status {}", WEXITSTATUS(status)));
}

}  // namespace

Result<std::string> run_child(ChildProcess child) {
  const posix::Descriptor input = KLOG_TRY(file_holding(child.input));
  std::array<int, 2> ends{-1, -1};
  if (child.output_limit && ::pipe2(ends.data(), O_CLOEXEC) < 0) return not_started(errno);
  posix::Descriptor ours{ends[0]}, theirs{ends[1]};

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  if (theirs) ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDOUT_FILENO);
  pid_t id = 0;
  const int error =
      ::posix_spawnp(&id, child.words.front().c_str(), &actions, nullptr, posix::c_strings_of(child.words).data(),
                     child.variables ? posix::c_strings_of(*child.variables).data() : environ);
  ::posix_spawn_file_actions_destroy(&actions);
  theirs = posix::Descriptor{};
  if (error != 0) return not_started(error);

  Result<std::string> output = ours ? gather_output(std::move(ours), *child.output_limit) : std::string{};
  const Status ended = await_child(id);
  return ended || !output ? std::move(output) : fail(ended.error());
}

}  // namespace klog::tools
