#include "runtime/posix/send_queue.h"

#include <algorithm>
#include <optional>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "base/endian.h"
#include "runtime/posix/file.h"

namespace klog::posix {
namespace {

// Below this, copying a region costs less than the extra calls that sendfile needs.
constexpr std::size_t min_sendfile_bytes = 16 * 1024;

std::unexpected<Error> region_was_cut() {
  return fail(ErrorCode::network_exception, "a file was truncated while it was being sent");
}

// Keeps the few bytes before and after a sendfile from going as packets of their own, each of which wakes the peer.
// MSG_MORE would do that only for those before.
class Cork {
 public:
  explicit Cork(int socket) : socket_{socket} { set(1); }
  Cork(const Cork&) = delete;
  Cork& operator=(const Cork&) = delete;
  ~Cork() { set(0); }

 private:
  void set(int on) const { ::setsockopt(socket_, IPPROTO_TCP, TCP_CORK, &on, sizeof on); }

  int socket_;
};

// Fills `into` from the region, which is long enough.
Status copy_region(const FileRegion& region, std::size_t skipped, std::span<char> into, Instant queued) {
  const auto* file = dynamic_cast<const OpenFile*>(region.file.get());
  const std::size_t count = KLOG_TRY(region.file->read(region.position + skipped, into));
  if (count < into.size() || (file && file->cut_since(queued, region.position + region.length)))
    return region_was_cut();
  return {};
}

}  // namespace

Result<std::size_t> bytes_written(ssize_t count) {
  if (count >= 0) return static_cast<std::size_t>(count);
  if (errno == EAGAIN || errno == EINTR) return 0;
  return fail(ErrorCode::network_exception, describe_errno(errno));
}

// The front of the queue as system calls can take it: pieces of memory, then perhaps one region for sendfile.
// Adding returns whether there is room for more.
class SendQueue::Gathered {
 public:
  explicit Gathered(std::size_t already_sent) : skip_{already_sent} {}

  bool add(std::string_view bytes) {
    bytes.remove_prefix(skip(bytes.size()));
    if (bytes.empty()) return true;
    pieces_[piece_count_++] = {.iov_base = const_cast<char*>(bytes.data()), .iov_len = bytes.size()};
    piece_bytes_ += bytes.size();
    return piece_count_ < pieces_.size();
  }

  Result<bool> add(const FileRegion& region, Instant queued) {
    const std::size_t skipped = skip(region.length), length = region.length - skipped;
    const std::uint64_t position = region.position + skipped;
    if (length == 0) return true;
    const auto* file = dynamic_cast<const OpenFile*>(region.file.get());
    if (file && length >= min_sendfile_bytes) {
      tail_ = {.file = file, .position = position, .length = length, .queued = queued};
      return false;
    }
    const auto copy = std::span{copies_}.subspan(copied_, std::min(length, copies_.size() - copied_));
    KLOG_TRY(copy_region(region, skipped, copy, queued));
    copied_ += copy.size();
    return add({copy.data(), copy.size()}) && copy.size() == length;
  }

  std::size_t size() const { return piece_bytes_ + tail_.length; }
  bool uses_sendfile() const { return tail_.length > 0; }

  Result<std::size_t> write_to(int socket) {
    std::size_t written = 0;
    if (piece_count_ > 0) {
      const msghdr message{.msg_iov = pieces_.data(), .msg_iovlen = piece_count_};
      written = KLOG_TRY(bytes_written(::sendmsg(socket, &message, MSG_NOSIGNAL)));
    }
    if (written < piece_bytes_ || !uses_sendfile()) return written;
    const ssize_t outcome = tail_.file->send(socket, tail_.position, tail_.length, tail_.queued);
    if (outcome == 0) return region_was_cut();
    const std::size_t from_file = KLOG_TRY(bytes_written(outcome));
    return written + from_file;
  }

 private:
  struct Tail {
    const OpenFile* file = nullptr;
    std::uint64_t position = 0;
    std::size_t length = 0;
    Instant queued;
  };

  // How many of the next `size` bytes were sent before.
  std::size_t skip(std::size_t size) {
    const std::size_t count = std::min(skip_, size);
    skip_ -= count;
    return count;
  }

  std::size_t skip_;
  std::array<iovec, 512> pieces_;
  std::size_t piece_count_ = 0;
  std::size_t piece_bytes_ = 0;
  std::array<char, 128 * 1024> copies_;
  std::size_t copied_ = 0;
  Tail tail_;
};

void SendQueue::push(Payload payload, Instant queued) {
  KLOG_ASSERT(std::in_range<std::int32_t>(payload.size()), payload.size());
  Frame& frame = frames_.emplace_back(Frame{.payload = std::move(payload), .queued = queued});
  store_big(frame.length.data(), static_cast<std::int32_t>(frame.payload.size()));
  bytes_ += frame.length.size() + frame.payload.size();
  for (const Payload::Part& part : frame.payload.parts()) {
    if (const auto* bytes = std::get_if<Bytes>(&part)) frame.memory += bytes->size();
  }
  memory_ += frame.memory;
}

Status SendQueue::write_to(int socket, std::size_t budget) {
  std::optional<Cork> cork;
  for (std::size_t total = 0; !empty() && total < budget;) {
    Gathered gathered{sent_of_first_};
    KLOG_TRY(gather(gathered));
    if (gathered.uses_sendfile() && !cork) cork.emplace(socket);
    const std::size_t written = KLOG_TRY(gathered.write_to(socket));
    consume(written);
    total += written;
    if (written < gathered.size()) break;  // The socket is full, and another call would only say so.
  }
  return {};
}

Result<std::size_t> SendQueue::take(std::span<char> into) {
  std::size_t skip = sent_of_first_, taken = 0;
  // Of the next `size` bytes: how many were taken before, and the room for the rest.
  const auto claim = [&](std::size_t size) {
    const std::size_t skipped = std::min(skip, size);
    const std::span<char> room = into.subspan(taken, std::min(size - skipped, into.size() - taken));
    skip -= skipped;
    taken += room.size();
    return std::pair{skipped, room};
  };
  const auto copy = [&](std::string_view bytes) {
    const auto [skipped, room] = claim(bytes.size());
    bytes.copy(room.data(), room.size(), skipped);
  };
  for (auto frame = frames_.begin(); frame != frames_.end() && taken < into.size(); ++frame) {
    copy({frame->length.data(), frame->length.size()});
    for (const Payload::Part& part : frame->payload.parts()) {
      if (const auto* region = std::get_if<FileRegion>(&part)) {
        const auto [skipped, room] = claim(region->length);
        if (!room.empty()) KLOG_TRY(copy_region(*region, skipped, room, frame->queued));
      } else {
        copy(std::get<Bytes>(part).view());
      }
    }
  }
  consume(taken);
  return taken;
}

Status SendQueue::gather(Gathered& gathered) const {
  for (const Frame& frame : frames_) {
    if (!gathered.add({frame.length.data(), frame.length.size()})) return {};
    for (const Payload::Part& part : frame.payload.parts()) {
      const auto* bytes = std::get_if<Bytes>(&part);
      const bool has_room =
          KLOG_TRY(bytes ? gathered.add(bytes->view()) : gathered.add(std::get<FileRegion>(part), frame.queued));
      if (!has_room) return {};
    }
  }
  return {};
}

void SendQueue::consume(std::size_t count) {
  bytes_ -= count;
  sent_of_first_ += count;
  for (; !frames_.empty(); frames_.pop_front()) {
    const std::size_t size = frames_.front().length.size() + frames_.front().payload.size();
    if (sent_of_first_ < size) break;
    sent_of_first_ -= size;
    memory_ -= frames_.front().memory;
  }
}

}  // namespace klog::posix
