#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "config/tiering_config.h"

namespace klog::tiered {

// Where cold segments are kept: a bucket, a directory, or the simulator's faulty one. Keys are relative to its URL, and
// are made of letters, digits, '-', '_', '.' and '/'. An object appears whole or not at all.
//
// A missing object is `not_found`, and every other failure `store_unavailable`. Errors name the object and the cause,
// and never a secret. A call that failed may have taken effect, or may yet.
// Threads: any, and several at once. Every call blocks, so they belong on Workers::Lane::remote.
class ObjectStore {
 public:
  // One object on its way. It holds a few megabytes at most, and must not outlive the store.
  // Destroying it unfinished takes it back if that is quick, and may else leave an unfinished Entry.
  class Upload {
   public:
    virtual ~Upload() = default;

    virtual Status write(std::string_view bytes) = 0;
    // The object is then durable, and has replaced any of that key.
    virtual Status finish() = 0;
  };

  struct Range {
    std::uint64_t position = 0;
    std::size_t length = 0;  // Above 0.
  };
  struct Entry {
    std::string key;
    std::string upload;  // Empty for an object. Else this tells an unfinished upload from others of that key.

    auto operator<=>(const Entry&) const = default;
  };
  struct Page {
    std::vector<Entry> entries;  // It may be empty though more follow.
    std::optional<std::string> next;
  };

  // No object is read whole if it is larger.
  static constexpr std::size_t max_whole_object = std::size_t{64} << 20;

  virtual ~ObjectStore() = default;

  virtual Result<std::unique_ptr<Upload>> upload(const std::string& key) = 0;
  // All of the object without a range. One that ends before the range does is `corrupt_message`, as is one that is too
  // large. A consumer is waiting, so this gives up within about ten seconds of getting nowhere.
  virtual Result<Bytes> read(const std::string& key, std::optional<Range> range) = 0;
  // The objects and unfinished uploads under `prefix`, which ends with '/'. `cursor` is empty, or the last page's
  // `next`. Entries may be removed between pages.
  virtual Result<Page> list(const std::string& prefix, const std::string& cursor) = 0;
  // That it is missing is no error.
  virtual Status remove(const Entry& entry) = 0;

  // For a node that stops: calls that are running, and all later ones, fail promptly.
  virtual void cancel() = 0;
};

// The store that `config.url` names. It is not contacted, so a node starts while its store is down. A malformed URL or
// endpoint, missing credentials and a missing libcurl are `invalid_config`.
Result<std::shared_ptr<ObjectStore>> open_store(const config::TieringConfig& config);

}  // namespace klog::tiered
