#include "text/columns.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "text/width.h"

namespace klog::text {
namespace {

using Widths = std::vector<std::size_t>;

constexpr std::size_t column_gap = 2;
// Narrower columns are hard to read when wrapped, and this keeps numbers in one piece.
constexpr std::size_t narrowest_wrapped = 16;

Widths natural_widths(std::span<const Row> rows) {
  Widths widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i]));
  }
  return widths;
}

// Takes from the widest columns until all fit. False if they cannot.
bool squeeze(Widths& widths, std::size_t room) {
  for (std::size_t& width : widths) width = std::min(width, room);
  for (auto total = std::reduce(widths.begin(), widths.end(), column_gap * (widths.size() - 1)); total > room;
       --total) {
    std::size_t& widest = *std::ranges::max_element(widths);
    if (widest <= narrowest_wrapped) return false;
    --widest;
  }
  return true;
}

std::string in_bold(std::string_view text, bool bold) {
  return bold && !text.empty() ? fmt::format("\x1b[1m{}\x1b[0m", text) : std::string{text};
}

// The first `bold_cells` are bold.
void append_row(std::string& out, const Row& row, const Widths& widths, std::size_t bold_cells) {
  std::vector<std::vector<std::string_view>> cells;
  std::size_t height = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    height = std::max(height, cells.emplace_back(wrap_to_width(row[i], widths[i])).size());
  }
  for (std::size_t level = 0; level < height; ++level) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string_view part = level < cells[i].size() ? cells[i][level] : "";
      line += in_bold(part, i < bold_cells);
      line.append(widths[i] + column_gap - std::min(display_width(part), widths[i]), ' ');
    }
    out.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
}

std::string lay_out_as_lists(std::span<const Row> rows, std::size_t room, bool bold) {
  const Row& headings = rows.front();
  std::size_t left = 0;
  for (const std::string& heading : headings) left = std::max(left, display_width(heading));
  const Widths widths{left, std::max(room, left + column_gap + 2) - left - column_gap};
  std::string out;
  for (const Row& row : rows.subspan(1)) {
    if (!out.empty()) out += '\n';
    for (std::size_t i = 0; i < row.size(); ++i) append_row(out, {headings[i], row[i]}, widths, bold ? 1 : 0);
  }
  return out;
}

}  // namespace

std::string lay_out_table(std::span<const Row> rows, const TableStyle& style) {
  Widths widths = natural_widths(rows);
  if (style.width && !squeeze(widths, *style.width) && rows.size() > 1) {
    return lay_out_as_lists(rows, *style.width, style.bold_headings);
  }
  std::string out;
  append_row(out, rows.front(), widths, style.bold_headings ? widths.size() : 0);
  for (const Row& row : rows.subspan(1)) append_row(out, row, widths, 0);
  return out;
}

}  // namespace klog::text
