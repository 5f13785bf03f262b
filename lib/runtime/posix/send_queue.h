#pragma once

#include <array>
#include <deque>

#include "base/time.h"
#include "runtime/payload.h"

namespace klog::posix {

// What a call that writes to a socket has done. A full socket is no failure.
Result<std::size_t> bytes_written(ssize_t count);

// The frames that wait for one socket. Buffers of many frames leave in one call, and large file regions by sendfile.
class SendQueue {
 public:
  // A file that is truncated into one of its regions after `queued` fails the write.
  void push(Payload frame, Instant queued);
  void clear() { *this = {}; }
  std::size_t bytes() const { return bytes_; }
  // Without what is still in files.
  std::size_t memory() const { return memory_; }
  std::size_t frame_count() const { return frames_.size(); }
  bool empty() const { return frames_.empty(); }

  // Writes until all is gone, the socket is full, or `budget` bytes have left. Never blocks on the socket.
  Status write_to(int socket, std::size_t budget);
  // In place of that, under TLS: moves as much as fits into a buffer, reading files. Gives the count.
  Result<std::size_t> take(std::span<char> into);

 private:
  struct Frame {
    std::array<char, 4> length;
    Payload payload;
    std::size_t memory = 0;
    Instant queued;
  };
  class Gathered;

  Status gather(Gathered& gathered) const;
  void consume(std::size_t count);

  std::deque<Frame> frames_;
  std::size_t bytes_ = 0;
  std::size_t memory_ = 0;
  std::size_t sent_of_first_ = 0;
};

}  // namespace klog::posix
