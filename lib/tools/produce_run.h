// What `klog produce` does: sends the records of some inputs to a topic, and accounts for every one.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "client/blocking.h"
#include "text/input_parser.h"
#include "text/progress.h"
#include "tools/ack_ledger.h"
#include "tools/input_file.h"

namespace klog::tools {

struct ProduceJob {
  std::string topic;
  std::vector<std::string> paths;  // "-" is standard input.
  text::InputFormat format;
  AckFormat ack_format = AckFormat::none;
  std::function<Status(std::string_view)> write_acks;
  // Whether a signal has come, even if stop() has not been called yet. It may also have ended the input early.
  std::function<bool()> signalled = [] { return false; };
};

// Threads: stop() and progress() from any, the rest from one.
class ProduceRun {
 public:
  ProduceRun(const client::Settings& settings, ProduceJob job);

  // Reads until the end of the inputs, a failure or stop(), and then waits for what was sent. It succeeds only if all
  // of that was acknowledged. Otherwise the error names the first line that failed, and says how many records did not.
  // With a transactional id, it commits if it has read all of the inputs, and else aborts.
  Status run();
  // The first call ends the reading. A second gives up waiting for acknowledgements.
  void stop();

  // Counts what has been acknowledged, which lags behind what has been read by as much as the producer buffers.
  text::Reading progress() const;

  // "3 records were acknowledged"
  std::string outcome() const;
  bool committed() const { return committed_; }
  const text::Oddities& oddities() const { return oddities_; }

 private:
  struct Source {
    std::string path;
    std::uint64_t lines_before = 0;  // In all earlier inputs.
  };

  bool transactional() const { return settings_.transactional_id.has_value(); }
  Status connect();
  Status settle_records(Status status);
  Status settle_transaction(Status status);
  Status send_file(const std::string& path);
  Status pump(InputFile& file, text::InputParser& parser);
  Status send_records(std::span<client::OutgoingRecord> records);
  Status check_partition(PartitionId partition);
  Status print_acks(bool all);
  void warn_of_expiry();
  bool reading() const { return stops_ == 0 && !failed_; }
  Error explain(AckLedger::Failure failure) const;
  Error at_line(std::uint64_t line, Error error) const;
  std::string place_of(std::uint64_t line) const;

  const client::Settings settings_;
  const ProduceJob job_;
  const std::optional<std::int64_t> input_size_;
  std::size_t partition_count_ = 0;
  std::vector<Source> sources_;
  std::uint64_t lines_read_ = 0;  // In the inputs that are done.
  std::uint64_t last_token_ = 0;
  bool committed_ = false;
  text::Oddities oddities_;
  std::optional<Timestamp> oldest_;  // Of the timestamps that the input gave.

  std::atomic<std::int64_t> bytes_read_ = 0;
  std::atomic<int> stops_ = 0;
  std::atomic<bool> connected_ = false;
  std::atomic<bool> failed_ = false;
  Doorbell bell_;  // Rung at a stop or a failure, and when there are acknowledgements to print.
  AckLedger ledger_;
  client::LoopThread thread_;
  client::BlockingProducer producer_;
};

}  // namespace klog::tools
