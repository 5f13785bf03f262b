#include "broker/data_directory.h"

#include <algorithm>

#include "base/crc32c.h"
#include "base/strings.h"
#include "config/properties.h"

namespace klog::broker {
namespace {

constexpr std::string_view owner_file = "node.meta";
constexpr std::string_view clean_stop_file = "clean-stop";
constexpr std::string_view note_version = "1";

std::string checksum_of(const config::Properties& note) {
  return fmt::format("{:08x}", crc32c(config::format_properties(note)));
}

// Both files are properties that a person can read, with a version and a checksum.
Status write_note(Disk& disk, const std::string& path, config::Properties note) {
  note.emplace("version", note_version);
  note.emplace("checksum", checksum_of(note));
  return disk.replace_file(path, config::format_properties(note));
}

Result<config::Properties> read_note(Disk& disk, const std::string& path) {
  const Bytes text = KLOG_TRY(disk.read_file(path));
  config::Properties note = config::parse_properties(text.view()).value_or(config::Properties{});
  const auto checksum = note.extract("checksum");
  if (!checksum || checksum.mapped() != checksum_of(note)) {
    return fail(ErrorCode::corrupt_message, fmt::format("{} is damaged or was edited", path),
                "delete it if you are sure that this is the node's own directory");
  }
  if (note["version"] != note_version) {
    return fail(ErrorCode::unsupported_version, fmt::format("{} was written by a later klog", path), "upgrade klog");
  }
  return note;
}

// The directory's own name must be durable too, and so must those of any parents that were created with it.
Status create_durably(Disk& disk, const std::string& path) {
  if (disk.list(path)) return {};
  const std::string parent = parent_directory(path);
  if (parent != path) KLOG_TRY(create_durably(disk, parent));
  KLOG_TRY(disk.create_directory(path));
  return disk.sync_directory(parent);
}

}  // namespace

Result<DataDirectory> DataDirectory::open(Disk& disk, const std::string& path, NodeId node) {
  DataDirectory directory{disk, path, node};
  KLOG_TRY(create_durably(disk, path));
  KLOG_TRY(directory.check_contents());
  auto lock = disk.lock(path);
  if (!lock && lock.error().code == ErrorCode::in_use) {
    return fail(ErrorCode::in_use, fmt::format("the data directory {} is locked by another process", quote(path)),
                "stop that broker, or give this one its own directory with --dir or log.dirs");
  }
  directory.lock_ = KLOG_TRY(std::move(lock));
  KLOG_TRY(directory.read_owner());
  return directory;
}

// Comes before the lock, which would leave a file among the stranger's.
Status DataDirectory::check_contents() {
  const std::vector<Disk::Entry> entries = KLOG_TRY(disk_->list(path_));
  const auto has = [&](std::string_view name) { return std::ranges::count(entries, name, &Disk::Entry::name) > 0; };
  constexpr std::string_view fix = "give klog an empty directory with --dir or log.dirs";
  if (has("meta.properties")) {
    return fail(ErrorCode::invalid_config, fmt::format("the data directory {} belongs to Apache Kafka", quote(path_)),
                std::string{fix});
  }
  if (has(owner_file) || (has(".lock") && has("metadata"))) return {};
  for (const Disk::Entry& entry : entries) {
    if (entry.name == ".lock" || entry.name == "lost+found" || entry.name.starts_with(clean_stop_file)) continue;
    return fail(ErrorCode::invalid_config,
                fmt::format("the data directory {} is not klog's: it holds {}", quote(path_), quote(entry.name)),
                std::string{fix});
  }
  return {};
}

Status DataDirectory::read_owner() {
  Result<config::Properties> read = read_note(*disk_, fmt::format("{}/{}", path_, owner_file));
  if (!read && read.error().code == ErrorCode::not_found) return {};
  config::Properties owner = KLOG_TRY(std::move(read));
  if (owner["node.id"] != fmt::format("{}", node_)) {
    return fail(ErrorCode::invalid_config,
                fmt::format("the data directory {} belongs to node {}, and this is node {}", quote(path_),
                            printable(owner["node.id"]), node_),
                "correct node.id or log.dirs");
  }
  cluster_ = Uuid::parse(owner["cluster.id"]).value_or(Uuid{});
  return {};
}

Status DataDirectory::bind_to(Uuid cluster) {
  if (cluster_ == cluster) return {};
  if (cluster_) {
    return fail(ErrorCode::inconsistent_cluster_id,
                fmt::format("the data directory {} belongs to cluster {}, and this is cluster {}", quote(path_),
                            cluster_, cluster),
                "correct log.dirs or controller.quorum.voters");
  }
  cluster_ = cluster;
  return write_note(*disk_, fmt::format("{}/{}", path_, owner_file),
                    {{"node.id", fmt::format("{}", node_)}, {"cluster.id", cluster.to_string()}});
}

Result<std::optional<DataDirectory::CleanStop>> DataDirectory::take_clean_stop() {
  const std::string path = fmt::format("{}/{}", path_, clean_stop_file);
  Result<config::Properties> marker = read_note(*disk_, path);
  if (!marker && marker.error().code == ErrorCode::not_found) return std::nullopt;
  KLOG_TRY(disk_->remove(path));
  KLOG_TRY(disk_->sync_directory(path_));
  if (!marker) return std::nullopt;  // One that cannot be read proves nothing.
  const std::int64_t epoch = parse_integer<std::int64_t>((*marker)["broker.epoch"]).value_or(-1);
  return CleanStop{.broker_epoch = if_set(BrokerEpoch{epoch})};
}

Status DataDirectory::mark_clean_stop(const CleanStop& stop) {
  return write_note(*disk_, fmt::format("{}/{}", path_, clean_stop_file),
                    {{"broker.epoch", fmt::format("{}", or_none(stop.broker_epoch))}});
}

}  // namespace klog::broker
