#pragma once

#include <optional>
#include <span>

#include "text/input_parser.h"
#include "tools/pipe_source.h"

namespace klog::tools {

// Makes a pipe's output of its input, with one run of a command for each batch. Without a command it copies.
class PipeTransform {
 public:
  // The command reads and prints record objects under `json`, and else values as lines.
  PipeTransform(std::vector<std::string> command, bool json) : command_{std::move(command)}, json_{json} {}

  // The records last until the next call, and no longer than the batch.
  Result<std::span<const client::OutgoingRecord>> apply(const InputBatch& batch);

 private:
  void copy(const InputBatch& batch);
  Status replace_values(const InputBatch& batch);
  Result<std::span<const client::OutgoingRecord>> replace_records(const InputBatch& batch);
  Status run(std::string_view input);

  std::vector<std::string> command_;
  bool json_;
  std::vector<client::OutgoingRecord> records_;
  std::vector<record::Header> headers_;
  std::string printed_;
  const text::InputFormat objects_{.framing = text::Framing::json, .repartition = true};
  std::optional<text::InputParser> parser_;
};

}  // namespace klog::tools
