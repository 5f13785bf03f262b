#include "log/state_files.h"

#include "base/crc32c.h"
#include "base/endian.h"
#include "protocol/codec.h"

namespace klog::log {
namespace {

// "klog", a CRC of all that follows it, a version, and the state.
constexpr std::string_view state_magic = "klog";
constexpr std::size_t state_crc_at = 4, state_version_at = 8, state_at = 10;
constexpr std::int16_t state_version = 1;

}  // namespace

std::string wrap_state(const Payload& state) {
  std::string file{state_magic};
  file.resize(state_version_at);
  append_big(file, state_version);
  file += state.flatten()->view();
  store_big(file.data() + state_crc_at, crc32c(std::string_view{file}.substr(state_version_at)));
  return file;
}

Result<Bytes> unwrap_state(const Bytes& file, std::string_view name) {
  if (file.size() < state_at || !file.view().starts_with(state_magic) ||
      load_big<std::uint32_t>(file.data() + state_crc_at) != crc32c(file.view().substr(state_version_at))) {
    return fail(ErrorCode::corrupt_message, fmt::format("{} does not match its checksum", name));
  }
  if (const auto version = load_big<std::int16_t>(file.data() + state_version_at); version != state_version) {
    return fail(ErrorCode::unsupported_version,
                fmt::format("{} is of version {}, and this klog reads version {}", name, version, state_version),
                "run the release that wrote it, or a later one");
  }
  return file.slice(state_at);
}

template <class State>
std::string encode_state(const State& state) {
  return wrap_state(protocol::encode_own(state));
}

template <class State>
Result<State> read_state(Disk& disk, const std::string& path) {
  const Bytes file = KLOG_TRY(disk.read_file(path));
  const Bytes bytes = KLOG_TRY(unwrap_state(file, path));
  Result<State> state = protocol::decode_own<State>(bytes);
  if (!state) state.error().cause = fmt::format("{}: {}", path, state.error().cause);
  return state;
}

template std::string encode_state(const Identity&);
template std::string encode_state(const Checkpoint&);
template std::string encode_state(const HighWatermarks&);
template Result<Identity> read_state(Disk&, const std::string&);
template Result<Checkpoint> read_state(Disk&, const std::string&);
template Result<HighWatermarks> read_state(Disk&, const std::string&);

}  // namespace klog::log
