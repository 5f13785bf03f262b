// Big-endian integers and enums at any alignment. The caller checks bounds.
#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

namespace klog {

template <class T>
T load_big(const char* from) {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(load_big<std::underlying_type_t<T>>(from));
  } else {
    T value;
    std::memcpy(&value, from, sizeof value);
    return std::endian::native == std::endian::big ? value : std::byteswap(value);
  }
}

template <class T>
void store_big(char* to, T value) {
  if constexpr (std::is_enum_v<T>) {
    store_big(to, std::to_underlying(value));
  } else {
    if constexpr (std::endian::native == std::endian::little) value = std::byteswap(value);
    std::memcpy(to, &value, sizeof value);
  }
}

template <class T>
void append_big(std::string& to, T value) {
  char bytes[sizeof value];
  store_big(bytes, value);
  to.append(bytes, sizeof bytes);
}

}  // namespace klog
