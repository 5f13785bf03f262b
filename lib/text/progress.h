// The line that shows how far a long job has come.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace klog::text {

struct Reading {
  std::string_view activity;  // "Sending". A literal.
  std::int64_t records = 0;
  std::optional<double> fraction;  // Of the whole job, if its size is known.
  bool counts_bytes = false;       // In place of records.
};

// `part` of `whole`, and all of nothing.
double fraction_of(std::int64_t part, std::int64_t whole);

// "1,234,567"
std::string with_thousands(std::int64_t number);

// `fraction` of `width` columns: in block characters, to an eighth of a column, or else in ASCII.
std::string draw_bar(double fraction, std::size_t width, bool unicode);

// Rate and time left go by the last few seconds, so they recover from a slow start and show a stall.
class ProgressLine {
 public:
  // A new activity starts afresh.
  void observe(Instant now, Reading reading);
  // At most `width` columns. Where room is short the bar goes, then the count, and then the last figures. Call
  // observe() before.
  std::string draw(std::size_t width, bool unicode) const;

 private:
  struct Sample {
    Instant time;
    Reading reading;
  };

  std::optional<Duration> time_left() const;
  double seconds_observed() const;

  std::deque<Sample> samples_;
};

}  // namespace klog::text
