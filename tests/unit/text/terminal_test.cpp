#include "support/test.h"
#include "text/columns.h"
#include "text/progress.h"
#include "text/width.h"

namespace klog::text {
namespace {

using Views = std::vector<std::string_view>;

const std::vector<Row> two_groups{
    {"GROUP", "LAG", "TOPICS"}, {"注文", "12", "orders,payments,refunds,shipments"}, {"cafe\u0301", "1234567", ""}};

}  // namespace

TEST_CASE("wide characters take two columns, and combining marks none") {
  CHECK(display_width("orders") == 6);
  CHECK(display_width("注文😀") == 6);
  CHECK(display_width("e\u0301é") == 2);
}

TEST_CASE("text wraps at blanks and commas, and else between characters") {
  CHECK(wrap_to_width("", 5) == Views{""});
  CHECK(wrap_to_width("ab cd ef", 5) == Views{"ab cd", "ef"});
  CHECK(wrap_to_width("1,22,333", 6) == Views{"1,22,", "333"});
  CHECK(wrap_to_width("注文注", 5) == Views{"注文", "注"});
  CHECK(wrap_to_width("注文", 1) == Views{"注", "文"});
  CHECK(wrap_to_width("abe\u0301d", 3) == Views{"abe\u0301", "d"});
}

TEST_CASE("a table's columns line up, and wrap only to fit a width") {
  CHECK(lay_out_table(two_groups, {}) ==
        "GROUP  LAG      TOPICS\n"
        "注文   12       orders,payments,refunds,shipments\n"
        "cafe\u0301   1234567\n");
  CHECK(lay_out_table(two_groups, {.width = 49}) == lay_out_table(two_groups, {}));
  CHECK(lay_out_table(two_groups, {.width = 34}) ==
        "GROUP  LAG      TOPICS\n"
        "注文   12       orders,payments,\n"
        "                refunds,shipments\n"
        "cafe\u0301   1234567\n");
}

TEST_CASE("a table that cannot fit becomes a list for each row") {
  CHECK(lay_out_table(two_groups, {.width = 26}) ==
        "GROUP   注文\n"
        "LAG     12\n"
        "TOPICS  orders,payments,\n"
        "        refunds,shipments\n"
        "\n"
        "GROUP   cafe\u0301\n"
        "LAG     1234567\n"
        "TOPICS\n");
  CHECK(lay_out_table(two_groups, {.width = 1}).contains("TOPICS"));
}

TEST_CASE("a bar shows even the smallest share") {
  CHECK(draw_bar(0, 3, true) == "   ");
  CHECK(draw_bar(1e-9, 3, true) == "▏  ");
  CHECK(draw_bar(0.5, 3, true) == "█▌ ");
  CHECK(draw_bar(1, 3, false) == "###");
}

TEST_CASE("a progress line has the rate and the time left, as far as they fit") {
  ProgressLine line;
  line.observe(Instant{0s}, {"Sending", 0, 0});
  CHECK(line.draw(40, false) == "Sending   0%  0 records");
  line.observe(Instant{4s}, {"Sending", 1'000'000, 0.03125});
  CHECK(line.draw(71, false) == "Sending [#         ]   3%  1,000,000 records  250,000/s  2m04s left");
  CHECK(line.draw(60, false) == "Sending   3%  1,000,000 records  250,000/s  2m04s left");
  CHECK(line.draw(35, false) == "Sending   3%  250,000/s  2m04s left");
  CHECK(line.draw(30, false) == "Sending   3%  250,000/s");
  CHECK(line.draw(3, false).empty());
}

TEST_CASE("a stall shows in the rate, and a new activity starts afresh") {
  ProgressLine line;
  line.observe(Instant{0s}, {"Filling", 0, 0});
  for (Duration time = 1s; time < 10s; time += 1s) line.observe(Instant{time}, {"Filling", 500, 0.5});
  CHECK(line.draw(60, false) == "Filling  50%  500 records  0/s");
  line.observe(Instant{10s}, {"Reading", 1});
  CHECK(line.draw(60, false) == "Reading 1 record");
}

}  // namespace klog::text
