#include "tools/produce_run.h"

#include <algorithm>
#include <ranges>

#include "base/strings.h"
#include "base/units.h"
#include "runtime/posix/process.h"
#include "tools/transaction_report.h"

namespace klog::tools {
namespace {

// A record's token is its line, counted through all inputs, above a count of the records before it on that line. So
// tokens rise, and a failure finds its line without a table that would grow with the input.
constexpr int token_line_shift = 24;

// One slow partition holds back the printing of all later acknowledgements; past this, reading waits for it.
constexpr std::size_t max_held_ack_bytes = std::size_t{64} << 20;

std::optional<std::int64_t> size_of_all(const std::vector<std::string>& paths) {
  std::int64_t sum = 0;
  for (const std::string& path : paths) {
    const std::optional<std::int64_t> size = InputFile::size_of(path);
    if (!size) return std::nullopt;
    sum += *size;
  }
  return sum;
}

}  // namespace

ProduceRun::ProduceRun(const client::Settings& settings, ProduceJob job)
    : settings_{settings},
      job_{std::move(job)},
      input_size_{size_of_all(job_.paths)},
      ledger_{job_.topic, job_.ack_format},
      producer_{thread_, settings, [this](const client::Delivery& delivery) {
                  if (failed_ && transactional()) return;  // These fail only because the first did.
                  ledger_.settle(delivery);
                  if (delivery.error) failed_ = true;
                  if (delivery.error || job_.ack_format != AckFormat::none) bell_.ring();
                }} {}

Status ProduceRun::run() {
  if (Status connected = connect(); !connected) return stops_ > 0 ? Status{} : connected;

  Status status;
  for (const std::string& path : job_.paths) {
    if (status && reading()) status = send_file(path);
  }
  status = transactional() ? settle_transaction(std::move(status)) : settle_records(std::move(status));
  if (!status && status.error().code != ErrorCode::commit_outcome_unknown) {
    Error& error = status.error();
    (error.fix.empty() ? error.cause : error.fix) += fmt::format(" ({})", outcome());
  }
  if (status && stops_ == 0) warn_of_expiry();
  return status;
}

Status ProduceRun::settle_records(Status status) {
  const bool gave_up = !producer_.flush();
  if (Status printed = print_acks(true); status) status = std::move(printed);

  // A record that failed was sent, so it comes before whatever ended the reading.
  const AckLedger::Totals totals = ledger_.totals();
  if (const auto& first = totals.first_failure) {
    status = fail(explain(*first));
  } else if (gave_up && totals.acknowledged < totals.sent) {
    status = fail(ErrorCode::cancelled, "stopped waiting for acknowledgements");
  }
  return status;
}

Status ProduceRun::settle_transaction(Status status) {
  if (status && reading()) status = producer_.flush();
  if (const auto first = ledger_.totals().first_failure) status = fail(explain(*first));
  if (status && reading() && !job_.signalled()) {
    status = producer_.commit();
    committed_ = status.has_value();
    if (!status && status.error().code == ErrorCode::cancelled) {
      return fail(ErrorCode::commit_outcome_unknown, "stopped waiting for the commit", "see `klog txns describe`");
    }
  }
  // A transaction that cannot be aborted never commits either, and its coordinator ends it in time.
  if (committed_ || producer_.abort()) {
    await_markers(thread_, settings_);
  } else if (!status && is_retriable(status.error().code)) {
    settings_.on_warning(
        "the transaction could not be aborted, and may hold up readers until it times out; see `klog txns list "
        "--open`");
  }
  return committed_ ? print_acks(true) : status;
}

void ProduceRun::stop() {
  if (++stops_ > 1 || !connected_) thread_.interrupt();
  bell_.ring();
}

text::Reading ProduceRun::progress() const {
  const AckLedger::Totals totals = ledger_.totals();
  text::Reading reading{.activity = "Sending", .records = totals.acknowledged};
  if (input_size_) {
    reading.fraction =
        text::fraction_of(bytes_read_, *input_size_) * text::fraction_of(totals.acknowledged, totals.sent);
  }
  return reading;
}

std::string ProduceRun::outcome() const {
  const AckLedger::Totals totals = ledger_.totals();
  const std::string_view fate = settings_.acks == client::Acks::none ? "sent" : "acknowledged";
  const std::string_view verb = totals.acknowledged == 1 || totals.sent == 1 ? "was" : "were";
  const std::string records = format_count(totals.sent, "record");
  if (transactional()) return committed_ ? fmt::format("{} {} committed", records, verb) : "no record was committed";
  if (totals.acknowledged == totals.sent) return fmt::format("{} {} {}", records, verb, fate);
  const std::int64_t unknown = totals.sent - totals.acknowledged - totals.refused;
  return fmt::format("{} of {} {} {}{}", totals.acknowledged, records, verb, fate,
                     unknown > 0 ? fmt::format(", and {} more may have been written", unknown) : "");
}

// Finds what mistakes it can before any input is read, since a pipe's cannot be read again.
Status ProduceRun::connect() {
  for (const std::string& path : job_.paths) KLOG_TRY(InputFile::check(path));
  partition_count_ = KLOG_TRY(producer_.count_partitions(job_.topic));
  if (job_.format.partition) KLOG_TRY(check_partition(*job_.format.partition));
  if (transactional()) {
    KLOG_TRY(producer_.init_transactions());
    KLOG_TRY(producer_.begin());
  }
  connected_ = true;
  return {};
}

Status ProduceRun::send_file(const std::string& path) {
  InputFile file = KLOG_TRY(InputFile::open(path));
  sources_.push_back({path, lines_read_});
  text::InputParser parser{job_.format};
  Status status = pump(file, parser);
  lines_read_ += parser.line();
  oddities_.add(parser.oddities());
  return status;
}

Status ProduceRun::pump(InputFile& file, text::InputParser& parser) {
  while (reading()) {
    if (!transactional()) KLOG_TRY(print_acks(false));
    const std::optional<std::string_view> block = KLOG_TRY(file.read(bell_));
    if (!block) continue;
    bytes_read_ += std::ssize(*block);
    const Status parsed = parser.parse(*block, block->empty());
    KLOG_TRY(send_records(parser.records()));
    if (!parsed) return fail(at_line(lines_read_ + parser.line(), parsed.error()));
    if (block->empty()) break;
    if (ledger_.held_bytes() > max_held_ack_bytes && !transactional()) KLOG_TRY(producer_.flush());
  }
  return {};
}

Status ProduceRun::send_records(std::span<client::OutgoingRecord> records) {
  const Timestamp now = posix::wall_time();
  Status status;
  std::size_t good = 0;
  for (client::OutgoingRecord& record : records) {
    const std::uint64_t line = lines_read_ + record.token;
    if (record.partition) {
      if (const Status exists = check_partition(*record.partition); !exists) {
        status = fail(at_line(line, exists.error()));
        break;
      }
    }
    record.token = last_token_ = std::max(last_token_ + 1, line << token_line_shift);
    if (record.timestamp && (!oldest_ || record.timestamp < oldest_)) oldest_ = record.timestamp;
    record.timestamp = record.timestamp.value_or(now);
    ++good;
  }
  if (good == 0) return status;
  ledger_.expect(records.first(good));
  KLOG_TRY(producer_.send(job_.topic, records.first(good)));
  return status;
}

Status ProduceRun::check_partition(PartitionId partition) {
  if (std::cmp_less(raw(partition), partition_count_)) return {};
  partition_count_ = KLOG_TRY(producer_.count_partitions(job_.topic));  // It may have grown.
  if (std::cmp_less(raw(partition), partition_count_)) return {};
  return fail(ErrorCode::unknown_topic_or_partition,
              fmt::format("topic {} has no partition {}, only {}", quote(job_.topic), partition,
                          partition_count_ == 1 ? "partition 0" : fmt::format("0 to {}", partition_count_ - 1)),
              job_.format.partition ? "choose one of those with -p, or leave it to the partitioner"
                                    : "pass --repartition to ignore the input's partitions");
}

Status ProduceRun::print_acks(bool all) {
  const std::string lines = ledger_.take_lines(all);
  return lines.empty() ? Status{} : job_.write_acks(lines);
}

// Retention goes by the records' own timestamps, so a copy of old records can vanish as soon as it is made.
void ProduceRun::warn_of_expiry() {
  if (!oldest_ || raw(*oldest_) < 0 || !settings_.on_warning) return;
  const auto entries = client::BlockingAdmin{thread_, settings_}.describe_settings(job_.topic);
  if (!entries) return;  // A writer need not be allowed to see them.
  const auto setting = [&](std::string_view name) {
    const auto entry = std::ranges::find(*entries, name, &client::SettingInfo::name);
    return entry == entries->end() ? "" : entry->value.value_or("");
  };
  const std::int64_t retention = parse_integer<std::int64_t>(setting("retention.ms")).value_or(-1);
  if (retention < 0 || raw(posix::wall_time()) - raw(*oldest_) <= retention) return;
  if (!setting("cleanup.policy").contains("delete") || setting("message.timestamp.type") != "CreateTime") return;
  settings_.on_warning(
      fmt::format("some records are older than the {} for which topic {} keeps them, so the brokers "
                  "may delete them at once; give it retention.ms=-1, or leave their timestamps out",
                  format_duration(from_millis(retention)), quote(job_.topic)));
}

Error ProduceRun::explain(AckLedger::Failure failure) const {
  const std::uint64_t first = failure.token >> token_line_shift;
  const std::uint64_t culprit = failure.culprit.value_or(failure.token) >> token_line_shift;
  if (culprit != first)
    failure.error.cause += fmt::format(", so its batch failed, which begins at {}", place_of(first));
  return at_line(culprit, std::move(failure.error));
}

Error ProduceRun::at_line(std::uint64_t line, Error error) const {
  error.cause = fmt::format("{}: {}", place_of(line), error.cause.empty() ? name_of(error.code) : error.cause);
  return error;
}

std::string ProduceRun::place_of(std::uint64_t line) const {
  const Source& source = std::ranges::lower_bound(sources_, line, {}, &Source::lines_before)[-1];
  std::string file = source.path == "-" ? "standard input" : quote(source.path);
  if (job_.format.framing == text::Framing::whole) return file;
  return fmt::format("{} {}{}", job_.format.framing == text::Framing::delimited ? "record" : "line",
                     line - source.lines_before, source.path == "-" ? "" : " of " + file);
}

}  // namespace klog::tools
