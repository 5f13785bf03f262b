#include "bench/verify/plain_source.h"

namespace klog::bench {

PlainSource::PlainSource(Runtime runtime, const client::Settings& settings, History& history, std::size_t index,
                         Pace pace)
    : clock_{runtime.clock},
      history_{history},
      index_{index},
      pace_{pace},
      producer_{runtime, settings, [this](const client::Delivery& delivery) { history_.delivered(index_, delivery); }} {
  send_due();
}

void PlainSource::stop() {
  pace_.stop();
  if (timer_.pending()) timer_.after({}, [this] { send_due(); });
}

void PlainSource::send_due() {
  const Instant now = clock_.now();
  while (producer_.has_room() && pace_.take(now)) producer_.send(history_.topic(), history_.next_record(index_));
  if (pace_.ended()) return producer_.flush([this] { settled_ = true; });
  if (!producer_.has_room()) return producer_.await_room([this] { send_due(); });
  timer_.at(std::max(pace_.next(), now + 1ms), [this] { send_due(); });
}

}  // namespace klog::bench
