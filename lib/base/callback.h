#pragma once

#include <functional>
#include <memory>
#include <utility>

namespace klog {

template <class... Args>
using Callback = std::move_only_function<void(Args...)>;

// A member that cancels its owner's callbacks: what guard() wraps does nothing once the owner is gone.
// Threads: guarded callbacks run on the owner's thread.
class Lifetime {
 public:
  Lifetime() = default;
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;

  auto guard(auto callback) const {
    return [alive = watch(), callback = std::move(callback)](auto&&... args) mutable {
      if (!alive.expired()) callback(std::forward<decltype(args)>(args)...);
    };
  }
  // Expires with the owner: for code that calls out, and may be destroyed by the callee.
  std::weak_ptr<const void> watch() const { return alive_; }
  // Cancels all that was guarded so far, while the owner lives on.
  void cancel() { alive_ = std::make_shared<char>(); }

 private:
  std::shared_ptr<const void> alive_ = std::make_shared<char>();
};

// Several lambdas as one visitor of a std::variant.
template <class... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};

}  // namespace klog
