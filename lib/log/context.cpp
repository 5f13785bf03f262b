#include "log/context.h"

#include <algorithm>

namespace klog::log {

void Agenda::by(Chore chore, Instant when) {
  auto& due = due_[std::to_underlying(chore)];
  if (stopped_ || (due && *due <= when)) return;
  due = when;
  wind();
}

void Agenda::stop() {
  stopped_ = true;
  due_ = {};
  timer_.cancel();
}

void Agenda::wind() {
  std::optional<Instant> next;
  for (const auto& due : due_) {
    if (due && (!next || *due < *next)) next = due;
  }
  if (next && next != timer_.deadline()) timer_.at(*next, [this] { ring(); });
}

void Agenda::ring() {
  const Instant now = clock_.now();
  for (std::size_t chore = 0; chore < due_.size(); ++chore) {
    if (!due_[chore] || *due_[chore] > now) continue;
    due_[chore].reset();
    run_(static_cast<Chore>(chore));
  }
  wind();
}

void Turnstile::enter(std::move_only_function<bool()> start) {
  waiting_.push_back(std::move(start));
  admit();
}

void Turnstile::leave() {
  ++free_;
  admit();
}

void Turnstile::admit() {
  while (free_ > 0 && !waiting_.empty()) {
    auto start = std::move(waiting_.front());
    waiting_.pop_front();
    if (start()) --free_;
  }
}

Context::Context(Runtime runtime, StoreOptions options, Callback<Agenda::Chore> run_chore)
    : runtime{runtime},
      options{std::move(options)},
      files{this->options.max_open_files > 0 ? this->options.max_open_files : runtime.disk.descriptor_limit() / 4},
      indexes{this->options.max_index_bytes},
      agenda{runtime.clock, std::move(run_chore)},
      space{runtime, this->options.directory, this->options.most_kept_free} {}

void Context::note_damage(LogKey key, Damage damage) {
  const auto [noted, is_first] = damaged.try_emplace(key, std::move(damage));
  if (!is_first) return;
  runtime.logger.error("{}", noted->second.error.cause);
  runtime.clock.defer(lifetime.guard([this] { on_damage(); }));
}

std::unexpected<Error> Context::fatal(Error error) {
  if (!failure) {
    error.code = ErrorCode::kafka_storage_error;
    failure = std::move(error);
    agenda.stop();
    runtime.clock.defer(lifetime.guard([this] {
      if (auto handler = std::move(options.on_fatal)) handler(Error{*failure});
    }));
    if (after_flush) after_flush();
  }
  return fail(*failure);
}

}  // namespace klog::log
