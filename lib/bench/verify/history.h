#pragma once

#include "bench/meter.h"
#include "bench/verify/checker.h"
#include "client/group_consumer.h"
#include "client/producer.h"

namespace klog::bench {

// What the clients of a run share: it makes their records, and tells the checker what became of them.
// Threads: the loop only.
class History {
 public:
  // The meter is told of acknowledged records, and must outlive this.
  History(std::string topic, Stamper stamper, Checker checker, Meter& meter)
      : topic_{std::move(topic)}, stamper_{std::move(stamper)}, checker_{std::move(checker)}, meter_{meter} {}

  const std::string& topic() const { return topic_; }
  Checker& checker() { return checker_; }

  // Its value lasts until the next call.
  client::OutgoingRecord next_record(std::size_t producer);
  void delivered(std::size_t producer, const client::Delivery& delivery);
  void consumed(const client::Fetched& fetched);
  void reread(const client::Fetched& fetched);
  void failed(const Error& error);
  void failed_to_read(const Error& error);

  // The furthest that the group has come.
  const client::Positions& group_positions() const { return group_positions_; }
  // Of any client, as the likely reason when something never happened.
  const std::optional<Error>& last_error() const { return last_error_; }

 private:
  std::string topic_;
  Stamper stamper_;
  Checker checker_;
  Meter& meter_;
  client::Positions group_positions_;
  std::optional<Error> last_error_;
};

}  // namespace klog::bench
