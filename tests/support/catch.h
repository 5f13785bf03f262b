// Catch2 2, which Debian 12 has, or Catch2 3 under the names of 2.
#pragma once

#if KLOG_CATCH_VERSION < 3
#include <catch2/catch.hpp>
#else
#include <catch2/catch_all.hpp>

namespace Catch {
using Matchers::StartsWith;
inline auto Contains(const std::string& text) { return Matchers::ContainsSubstring(text); }
}  // namespace Catch
#endif
