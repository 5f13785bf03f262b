// Hashes and secrets, from OpenSSL. Arguments and results are raw bytes.
// Threads: any.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace klog {

enum class Hash : std::uint8_t { sha256, sha512 };

constexpr std::size_t size_of(Hash hash) { return hash == Hash::sha256 ? 32 : 64; }

std::string digest(Hash hash, std::string_view bytes);
std::string hmac(Hash hash, std::string_view key, std::string_view bytes);
// It takes about a millisecond for every 2,000 iterations.
std::string pbkdf2(Hash hash, std::string_view password, std::string_view salt, std::int32_t iterations);

// Up to 256 from the kernel, and so not from a simulation's seed.
std::string secret_bytes(std::size_t count);
// How long it takes does not tell where they differ.
bool same_secret(std::string_view one, std::string_view other);

}  // namespace klog
