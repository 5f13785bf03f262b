#include "tiered/stores/sha256.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <string>

namespace klog::tiered::stores {
namespace {

using HashState = std::array<std::uint32_t, 8>;
constexpr std::size_t hash_block = 64;

// The standard's constants are the first 32 bits of the fractions of the primes' square and cube roots.
template <std::size_t count>
std::array<std::uint32_t, count> root_fractions(double exponent) {
  std::array<std::uint32_t, count> fractions{};
  for (std::size_t number = 2, found = 0; found < count; ++number) {
    std::size_t divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor != number) continue;
    const double root = std::pow(static_cast<double>(number), exponent);
    fractions[found++] = static_cast<std::uint32_t>(std::ldexp(root - std::floor(root), 32));
  }
  return fractions;
}

void hash_one_block(HashState& state, std::string_view block) {
  using std::rotr;
  static const auto constants = root_fractions<64>(1.0 / 3);
  std::array<std::uint32_t, 64> words{};
  for (std::size_t i = 0; i < hash_block; ++i) words[i / 4] = words[i / 4] << 8 | static_cast<unsigned char>(block[i]);
  for (std::size_t i = 16; i < words.size(); ++i) {
    const std::uint32_t far = words[i - 15], near = words[i - 2];
    words[i] = words[i - 16] + (rotr(far, 7) ^ rotr(far, 18) ^ far >> 3) + words[i - 7] +
               (rotr(near, 17) ^ rotr(near, 19) ^ near >> 10);
  }
  HashState work = state;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto [a, b, c, d, e, f, g, h] = work;
    const std::uint32_t first =
        h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + constants[i] + words[i];
    const std::uint32_t second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    work = {first + second, a, b, c, d + first, e, f, g};
  }
  for (std::size_t i = 0; i < state.size(); ++i) state[i] += work[i];
}

// Returns the bytes that fill no block.
std::string_view hash_blocks(HashState& state, std::string_view bytes) {
  for (; bytes.size() >= hash_block; bytes.remove_prefix(hash_block)) hash_one_block(state, bytes);
  return bytes;
}

}  // namespace

Sha256 sha256(std::string_view bytes) {
  HashState state = root_fractions<8>(0.5);
  std::string tail = std::string{hash_blocks(state, bytes)} + '\x80';
  while (tail.size() % hash_block != hash_block - 8) tail += '\0';
  for (int shift = 56; shift >= 0; shift -= 8) tail += static_cast<char>(std::uint64_t{bytes.size()} * 8 >> shift);
  hash_blocks(state, tail);
  Sha256 digest{};
  for (std::size_t i = 0; i < digest.size(); ++i)
    digest[i] = static_cast<unsigned char>(state[i / 4] >> (24 - i % 4 * 8));
  return digest;
}

}  // namespace klog::tiered::stores
