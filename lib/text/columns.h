// Lays a table out as lines of text.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace klog::text {

using Row = std::vector<std::string>;

struct TableStyle {
  std::optional<std::size_t> width;  // Without one, each row is one line, however long.
  bool bold_headings = false;
};

// The first row holds the headings, and all have as many cells, which are printable(). Nothing is ever cut off to fit
// the width: the widest columns wrap, and where that is not enough, each row becomes a list of headings and cells.
std::string lay_out_table(std::span<const Row> rows, const TableStyle& style);

}  // namespace klog::text
