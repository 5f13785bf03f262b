// Thompson's construction, and a matcher that follows all of its paths at once.
#include "group/pattern.h"

#include <algorithm>
#include <optional>

#include "base/strings.h"

namespace klog::group {
namespace {

using Step = Pattern::Step;
using Program = std::vector<Step>;
using Characters = std::bitset<128>;

constexpr int max_nesting = 100;
constexpr int max_repeat = 1000;
constexpr std::size_t max_steps_copied = 100 * Pattern::max_steps;
constexpr std::uint32_t beyond_ascii = 128;

// Each pair of characters is a range.
constexpr std::pair<std::string_view, std::string_view> named_classes[] = {{"d", "09"},
                                                                           {"s", "\t\n\f\r  "},
                                                                           {"w", "09AZ__az"},
                                                                           {"[:alnum:]", "09AZaz"},
                                                                           {"[:alpha:]", "AZaz"},
                                                                           {"[:ascii:]", "\x01\x7f"},
                                                                           {"[:blank:]", "\t\t  "},
                                                                           {"[:cntrl:]", "\x01\x1f\x7f\x7f"},
                                                                           {"[:digit:]", "09"},
                                                                           {"[:graph:]", "!~"},
                                                                           {"[:lower:]", "az"},
                                                                           {"[:print:]", " ~"},
                                                                           {"[:punct:]", "!/:@[`{~"},
                                                                           {"[:space:]", "\t\r  "},
                                                                           {"[:upper:]", "AZ"},
                                                                           {"[:word:]", "09AZ__az"},
                                                                           {"[:xdigit:]", "09AFaf"},
                                                                           {"{L}", "AZaz"},
                                                                           {"{Latin}", "AZaz"},
                                                                           {"{Ll}", "az"},
                                                                           {"{Lu}", "AZ"},
                                                                           {"{N}", "09"},
                                                                           {"{Nd}", "09"},
                                                                           {"{P}", "!#%*,/:;?@[]__{{}}"}};

Characters between(std::uint32_t low, std::uint32_t high) {
  Characters set;
  for (std::uint32_t each = low; each <= high && each < beyond_ascii; ++each) set.set(each);
  return set;
}

std::optional<Characters> class_named(std::string_view name) {
  const auto* found = std::ranges::find(named_classes, name, [](const auto& entry) { return entry.first; });
  if (found == std::end(named_classes)) return std::nullopt;
  Characters set;
  for (std::string_view ranges = found->second; !ranges.empty(); ranges.remove_prefix(2)) {
    set |= between(static_cast<unsigned char>(ranges[0]), static_cast<unsigned char>(ranges[1]));
  }
  return set;
}

bool is_word_character(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

Step leap(Step::Kind kind, std::ptrdiff_t distance) { return {kind, static_cast<std::int32_t>(distance)}; }

// Jumps are relative, so programs are joined and repeated by copying. After the first problem it has nothing to read.
class PatternParser {
 public:
  explicit PatternParser(std::string_view text) : rest_{text} {}

  std::expected<Program, std::string_view> parse() {
    Program program = alternatives(0);
    if (!rest_.empty()) reject("has a ) without a (");
    if (!problem_.empty()) return std::unexpected{problem_};
    return program;
  }

 private:
  struct Repeat {
    int least = 0;
    std::optional<int> most;
  };

  void reject(std::string_view problem) {
    if (problem_.empty()) problem_ = problem;
    rest_ = {};
  }

  bool eat(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  // What comes before `end`, which goes too.
  std::string_view eat_until(std::string_view end) {
    const std::string_view taken = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(taken.size());
    if (!eat(end)) reject("ends too soon");
    return taken;
  }

  void extend(Program& program, const Program& more) {
    copied_ += more.size();
    if (program.size() + more.size() > Pattern::max_steps || copied_ > max_steps_copied) return reject("is too large");
    program.insert(program.end(), more.begin(), more.end());
  }

  Program alternatives(int depth) {
    if (depth > max_nesting) reject("is nested too deeply");
    Program program;
    std::vector<std::size_t> exits;
    Program branch = sequence(depth);
    for (; eat("|"); branch = sequence(depth)) {
      program.push_back(leap(Step::Kind::fork, std::ssize(branch) + 2));
      extend(program, branch);
      exits.push_back(program.size());
      program.emplace_back();
    }
    extend(program, branch);
    for (const std::size_t exit : exits) {
      program[exit] = leap(Step::Kind::jump, static_cast<std::ptrdiff_t>(program.size() - exit));
    }
    return program;
  }

  Program sequence(int depth) {
    Program program;
    while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      if (repeat()) reject("repeats nothing");
      Program item = eat("\\Q") ? quotation(program) : atom(depth);
      if (const std::optional<Repeat> count = repeat()) item = repeated(item, *count);
      extend(program, item);
    }
    return program;
  }

  // A repeat after \Q...\E is of its last character, so only that is returned.
  Program quotation(Program& before) {
    Program last;
    while (!rest_.empty() && !eat("\\E")) {
      extend(before, last);
      const std::uint32_t next = plain_character();
      last = taking(between(next, next));
    }
    return last;
  }

  std::optional<Repeat> repeat() {
    std::optional<Repeat> count;
    if (eat("*")) {
      count = Repeat{};
    } else if (eat("+")) {
      count = Repeat{.least = 1};
    } else if (eat("?")) {
      count = Repeat{.most = 1};
    } else if (rest_.starts_with('{')) {
      count = counted_repeat();
    }
    if (count) eat("?");  // Greed makes no difference to whether there is a match.
    return count;
  }

  // A brace that starts no count stands for itself.
  std::optional<Repeat> counted_repeat() {
    const std::size_t close = rest_.find_first_not_of("0123456789,", 1);
    if (close == std::string_view::npos || rest_[close] != '}') return std::nullopt;
    const std::string_view inside = rest_.substr(1, close - 1);
    const std::size_t comma = inside.find(',');
    const std::string_view upper = comma == std::string_view::npos ? inside : inside.substr(comma + 1);
    const auto least = parse_integer<int>(inside.substr(0, comma)), most = parse_integer<int>(upper);
    if (!least || (!most && !upper.empty())) return std::nullopt;
    rest_.remove_prefix(close + 1);
    if (*least <= most.value_or(*least) && most.value_or(*least) <= max_repeat) return Repeat{*least, most};
    reject("has a bad repeat count");
    return std::nullopt;
  }

  Program repeated(const Program& item, Repeat count) {
    Program program;
    for (int i = 0; i < count.most.value_or(count.least + 1) && problem_.empty(); ++i) {
      if (i >= count.least) program.push_back(leap(Step::Kind::fork, std::ssize(item) + (count.most ? 1 : 2)));
      extend(program, item);
    }
    if (!count.most) program.push_back(leap(Step::Kind::jump, -std::ssize(item) - 1));
    return program;
  }

  Program atom(int depth) {
    if (eat("(")) return parenthesis(depth);
    if (eat("[")) return {Step{.characters = bracket()}};
    if (eat(".")) return taking(Characters{}.set());
    if (eat("^") || eat("\\A")) return {Step{Step::Kind::at_start}};
    if (eat("$") || eat("\\z")) return {Step{Step::Kind::at_end}};
    if (eat("\\b")) return {Step{Step::Kind::at_boundary}};
    if (eat("\\B")) return {Step{Step::Kind::off_boundary}};
    if (const std::optional<Characters> set = escaped_class()) return taking(*set);
    const std::uint32_t next = character();
    return taking(between(next, next));
  }

  Program parenthesis(int depth) {
    const bool outer_folding = folds_case_;
    if (eat("?P<") || eat("?<")) {
      const std::string_view name = eat_until(">");
      if (name.empty() || !std::ranges::all_of(name, is_word_character)) reject("looks behind, or names a group badly");
    } else if (eat("?")) {
      for (bool on = true; !eat(":") && problem_.empty();) {
        if (eat(")")) return {};  // These flags hold for the rest of the enclosing group.
        if (eat("i")) {
          folds_case_ = on;
        } else if (on && eat("-")) {
          on = false;
        } else if (!eat("m") && !eat("s") && !eat("U")) {
          reject("looks ahead, or has an unknown flag");
        }
      }
    }
    Program program = alternatives(depth + 1);
    if (!eat(")")) reject("has a ( without a )");
    folds_case_ = outer_folding;
    return program;
  }

  Characters bracket() {
    const bool negated = eat("^");
    Characters set;
    for (bool first = true; problem_.empty() && (first || !eat("]")); first = false) {
      if (eat("[:")) {
        const bool inverse = eat("^");
        set |= known_class(fmt::format("[:{}:]", eat_until(":]")), inverse);
      } else if (const std::optional<Characters> named = escaped_class()) {
        set |= *named;
      } else {
        const std::uint32_t low = character();
        const std::uint32_t high = !rest_.starts_with("-]") && eat("-") ? character() : low;
        if (high < low) reject("has a range that runs backwards");
        set |= between(low, high);
      }
    }
    return negated ? ~folded(set) : folded(set);
  }

  std::optional<Characters> escaped_class() {
    if (rest_.size() < 2 || rest_[0] != '\\' || !std::string_view{"dswpDSWP"}.contains(rest_[1])) return std::nullopt;
    const bool inverse = rest_[1] < 'a';
    const std::string letter = to_lower(rest_.substr(1, 1));
    rest_.remove_prefix(2);
    if (letter != "p") return known_class(letter, inverse);
    if (eat("{")) return known_class(fmt::format("{{{}}}", eat_until("}")), inverse);
    return known_class(fmt::format("{{{}}}", static_cast<char>(plain_character())), inverse);
  }

  Characters known_class(std::string_view name, bool inverse) {
    const std::optional<Characters> set = class_named(name);
    if (!set) reject("names an unknown class of characters");
    return inverse ? ~folded(set.value_or(0)) : set.value_or(0);
  }

  std::uint32_t character() {
    if (!eat("\\")) return plain_character();
    if (eat("x")) return hexadecimal();
    const std::uint32_t next = plain_character();
    if (next < beyond_ascii && (next == '_' || !is_word_character(static_cast<char>(next)))) return next;
    const std::size_t control = std::string_view{"afnrtv"}.find(static_cast<char>(next));
    if (control != std::string_view::npos) return static_cast<unsigned char>("\a\f\n\r\t\v"[control]);
    reject("has an unknown escape");
    return 0;
  }

  std::uint32_t hexadecimal() {
    const bool braced = eat("{");
    const std::string_view digits = braced ? eat_until("}") : rest_.substr(0, 2);
    if (!braced) rest_.remove_prefix(digits.size());
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
    if (error != std::errc{} || end != digits.data() + digits.size()) reject("has a bad \\x escape");
    return std::min(value, beyond_ascii);
  }

  std::uint32_t plain_character() {
    if (rest_.empty()) {
      reject("ends too soon");
      return 0;
    }
    const std::uint32_t first = static_cast<unsigned char>(rest_[0]);
    rest_.remove_prefix(std::max<std::size_t>(utf8_length(rest_), 1));
    return std::min(first, beyond_ascii);
  }

  Characters folded(Characters set) const {
    if (!folds_case_) return set;
    return set | (set & between('A', 'Z')) << ('a' - 'A') | (set & between('a', 'z')) >> ('a' - 'A');
  }
  Program taking(Characters set) const { return {Step{.characters = folded(set)}}; }

  std::string_view rest_;
  std::string_view problem_;
  bool folds_case_ = false;
  std::size_t copied_ = 0;
};

// Whether a step that takes no character lets a path go straight on, `at` characters into the name.
bool lets_through(Step::Kind kind, std::string_view name, std::size_t at) {
  if (kind == Step::Kind::at_start) return at == 0;
  if (kind == Step::Kind::at_end) return at == name.size();
  if (kind == Step::Kind::fork || kind == Step::Kind::jump) return kind == Step::Kind::fork;
  const bool boundary =
      (at > 0 && is_word_character(name[at - 1])) != (at < name.size() && is_word_character(name[at]));
  return boundary == (kind == Step::Kind::at_boundary);
}

}  // namespace

Result<Pattern> Pattern::compile(std::string_view text) {
  auto program = PatternParser{text}.parse();
  if (program) return Pattern{*std::move(program)};
  return fail(ErrorCode::invalid_regular_expression, fmt::format("the pattern {} {}", quote(text), program.error()),
              "write it in RE2's syntax");
}

bool Pattern::matches(std::string_view name, std::size_t& work) const {
  std::vector<bool> visited;
  std::vector<std::size_t> paths{0}, survivors;
  for (std::size_t at = 0; !paths.empty(); ++at, std::swap(paths, survivors)) {
    visited.assign(steps_.size(), false);
    work += steps_.size() / 64;
    while (!paths.empty()) {
      const std::size_t index = paths.back();
      paths.pop_back();
      ++work;
      if (index == steps_.size() && at == name.size()) return true;
      if (index == steps_.size() || visited[index]) continue;
      visited[index] = true;
      const Step& step = steps_[index];
      if (step.kind == Step::Kind::take) {
        if (at < name.size() && step.characters[name[at] & 0x7f]) survivors.push_back(index + 1);
        continue;
      }
      if (step.distance != 0) paths.push_back(index + static_cast<std::size_t>(step.distance));
      if (lets_through(step.kind, name, at)) paths.push_back(index + 1);
    }
  }
  return false;
}

}  // namespace klog::group
