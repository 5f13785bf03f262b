// The regular expressions by which group members subscribe. The input is a piece with a topic's name, and a pattern.
#include "fuzz/target.h"
#include "group/pattern.h"

namespace klog::fuzz {
namespace {

void run_pattern(std::string_view input) {
  const std::string_view name = take_piece(input);
  const Result<group::Pattern> pattern = group::Pattern::compile(input);
  if (!accepted(pattern)) return;
  std::size_t work = 0;
  const bool matches = pattern->matches(name, work);
  KLOG_ASSERT(work <= 2 * (name.size() + 1) * (group::Pattern::max_steps + 1), work, name.size());
  // To offer a pattern twice changes nothing. It may no longer compile, as when it has grown too large.
  if (input.contains("\\Q")) return;
  const auto doubled = group::Pattern::compile(fmt::format("(?:{0})|(?:{0})", input));
  if (doubled) KLOG_ASSERT(doubled->matches(name, work) == matches, input, name);
}

Seeds pattern_seeds() {
  Seeds seeds;
  for (const std::string_view pattern :
       {"orders.*", R"(^(?i:ORDERS|pay)[-_.]\d{1,3}$)", R"((?P<a>[[:alpha:]]+?)\b[^\w\x41-\x{5a}]\Q12\E\z)",
        R"((?s)\A(\pL|\B.){2,}\055?)"}) {
    seeds.push_back(piece_of("orders-12").append(pattern));
  }
  return seeds;
}

}  // namespace

const Target patterns{"patterns", run_pattern, pattern_seeds};

}  // namespace klog::fuzz
