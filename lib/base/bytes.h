#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "base/assert.h"

namespace klog {

// A slice of a reference-counted buffer: a batch goes from the socket to the log and on to followers without a copy.
// Bytes that are only borrowed are a std::string_view.
// Threads: copies may live on any thread; nobody writes to bytes that another holder may be reading.
class Bytes {
 public:
  Bytes() = default;
  // Takes the string over.
  explicit Bytes(std::string text) {
    auto owner = std::make_shared<std::string>(std::move(text));
    size_ = owner->size();
    data_ = {owner, owner->data()};
  }
  Bytes(std::shared_ptr<char> data, std::size_t size) : data_{std::move(data)}, size_{size} {}

  // The content is left for the caller to fill.
  static Bytes allocate(std::size_t size) {
    auto owner = std::make_shared_for_overwrite<char[]>(size);
    return {{owner, owner.get()}, size};
  }
  static Bytes copy_of(std::string_view from) {
    Bytes bytes = allocate(from.size());
    from.copy(bytes.mutable_data(), from.size());
    return bytes;
  }

  const char* data() const { return data_.get(); }
  char* mutable_data() { return data_.get(); }
  std::size_t size() const { return data_ ? size_ : 0; }
  bool empty() const { return size() == 0; }
  std::string_view view() const { return {data(), size()}; }

  Bytes slice(std::size_t from, std::size_t length) const {
    KLOG_ASSERT(from <= size() && length <= size() - from, from, length, size());
    return {{data_, data_.get() + from}, length};
  }
  Bytes slice(std::size_t from) const { return slice(from, size() - from); }

  bool operator==(const Bytes& other) const { return view() == other.view(); }

 private:
  std::shared_ptr<char> data_;
  std::size_t size_ = 0;
};

}  // namespace klog
