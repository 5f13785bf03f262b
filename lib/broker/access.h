// Kafka's ACL vocabulary. There is no authorizer, so every caller may do everything.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace klog::broker {

// Numbered as on the wire.
enum class Operation : std::int8_t {
  read = 3,
  write = 4,
  create = 5,
  remove = 6,
  alter = 7,
  describe = 8,
  cluster_action = 9,
  describe_configs = 10,
  alter_configs = 11,
  idempotent_write = 12,
};

inline constexpr std::string_view anonymous_principal = "User:ANONYMOUS";

constexpr std::int32_t bit_set(std::initializer_list<Operation> operations) {
  std::int32_t bits = 0;
  for (const Operation operation : operations) bits |= 1 << static_cast<int>(operation);
  return bits;
}

inline constexpr std::int32_t all_topic_operations =
    bit_set({Operation::read, Operation::write, Operation::create, Operation::remove, Operation::alter,
             Operation::describe, Operation::describe_configs, Operation::alter_configs});
inline constexpr std::int32_t all_group_operations = bit_set(
    {Operation::read, Operation::remove, Operation::describe, Operation::describe_configs, Operation::alter_configs});
inline constexpr std::int32_t all_cluster_operations =
    bit_set({Operation::create, Operation::alter, Operation::describe, Operation::cluster_action,
             Operation::describe_configs, Operation::alter_configs, Operation::idempotent_write});

}  // namespace klog::broker
