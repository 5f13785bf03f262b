// Values with something in every field, for seeds. They are small, so that they pass most checks of range.
#pragma once

#include "base/random.h"
#include "protocol/shapes.h"

namespace klog::fuzz {

template <class T>
void fill_sample(T& value, Random& random) {
  if constexpr (protocol::Number<T> || std::same_as<T, Duration>) {
    value = static_cast<T>(random.below(2) + (std::same_as<T, bool> ? 0 : 1));
  } else if constexpr (std::same_as<T, Uuid>) {
    value = {1, 1};
  } else if constexpr (std::same_as<T, std::string>) {
    value = "abc";
  } else if constexpr (protocol::Blob<T>) {
    value = T{Bytes::copy_of("bytes")};
  } else if constexpr (protocol::Optional<T>) {
    fill_sample(*(value = typename T::value_type{}), random);
  } else if constexpr (protocol::Array<T>) {
    typename protocol::ElementOf<T>::type element{};
    fill_sample(element, random);
    value.insert(value.end(), std::move(element));
  } else if constexpr (protocol::is_a<T, std::pair>) {
    fill_sample(value.first, random);
    fill_sample(value.second, random);
  } else if constexpr (protocol::Variant<T>) {
    const std::size_t chosen = random.below(std::variant_size_v<T>);
    [&]<std::size_t... Indexes>(std::index_sequence<Indexes...>) {
      ((chosen == Indexes ? fill_sample(value.template emplace<Indexes>(), random) : void()), ...);
    }(std::make_index_sequence<std::variant_size_v<T>>{});
  } else {
    auto visit = [&](const char*, auto& member, auto...) { fill_sample(member, random); };
    protocol::visit_fields(value, visit);
  }
}

// The seed chooses the numbers, and the alternative of each variant.
template <class T>
T sample(std::uint64_t seed = 0) {
  Random random{seed};
  T value{};
  fill_sample(value, random);
  return value;
}

}  // namespace klog::fuzz
