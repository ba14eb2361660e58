#include "tosavec/core/formats/mlir/source.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir.h"

namespace tosavec::mlir {
namespace {

constexpr bool is_space(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\t' || letter == '\r';
}

constexpr bool is_in_word(char letter) {
  return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z') || letter == '_' || letter == '$' || letter == '.';
}

/// The partner of an opening bracket, or 0.
constexpr char closer_of(char letter) {
  switch (letter) {
    case '(': return ')';
    case '[': return ']';
    case '{': return '}';
    case '<': return '>';
    default: return 0;
  }
}

/// False for the bulk of a long constant.
constexpr bool matters_in_group(char letter) {
  return letter == '"' || letter == '/' || letter == '(' || letter == ')' || letter == '[' ||
         letter == ']' || letter == '{' || letter == '}' || letter == '<' || letter == '>';
}

template <typename Test>
size_t count_while(Text text, Test test) {
  return std::find_if_not(text.begin(), text.end(), test) - text.begin();
}

}  // namespace

Source::Source(std::string name, std::string text)
    : name_(std::move(name)), text_(std::move(text)) {
  for (size_t at = text_.find('\n'); at != Text::npos; at = text_.find('\n', at + 1))
    line_starts_.push_back(at + 1);
}

int64_t Source::line_of(Text at) const {
  const size_t offset = at.data() - text_.data();
  return std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin();
}

std::string Source::place_of(Text at) const {
  const int64_t line = line_of(at);
  return fmt::format("{}:{}:{}", name_, line,
                     at.data() - text_.data() - line_starts_[line - 1] + 1);
}

void Source::fail(Text at, std::string_view cause) const {
  throw Error("{}: {}", place_of(at), cause);
}

void Source::decline(Text at, std::string_view cause) const {
  throw Unsupported("{}", cause).at(place_of(at));
}

void Source::check_depth(Text at, int64_t depth) const {
  if (depth > kMostNesting)
    throw LimitPassed("{}: this is nested over the limit of {}", place_of(at), kMostNesting);
}

Text Cursor::advance(size_t length) {
  const Text passed = rest_.substr(0, length);
  rest_.remove_prefix(passed.size());
  return passed;
}

void Cursor::skip_comment() { advance(rest_.find_first_of("\r\n")); }

Text Cursor::rest() {
  while (true) {
    advance(count_while(rest_, [](char letter) { return is_space(letter); }));
    if (rest_.size() < 2 || rest_[0] != '/' || rest_[1] != '/') return rest_;
    skip_comment();
  }
}

bool Cursor::take(Text token) {
  if (!sees(token)) return false;
  advance(token.size());
  return true;
}

bool Cursor::take_word(Text wanted) { return Cursor(*this).word() == wanted && take(wanted); }

void Cursor::expect(Text token) {
  if (!take(token)) fail_expecting(fmt::format("'{}'", token));
}

void Cursor::fail_expecting(std::string_view what) {
  const std::string found = at_end() ? "nothing more" : excerpt(rest_);
  source_.fail(rest_, fmt::format("expected {}, and found {}", what, found));
}

Text Cursor::word() {
  return advance(count_while(rest(), [](char letter) { return is_in_word(letter); }));
}

Text Cursor::suffix() {
  return advance(
      count_while(rest_, [](char letter) { return is_in_word(letter) || letter == '-'; }));
}

Text Cursor::literal() {
  return advance(count_while(
      rest(), [](char letter) { return is_in_word(letter) || letter == '-' || letter == '+'; }));
}

Text Cursor::quoted() {
  if (!sees("\"")) fail_expecting("a string");
  for (size_t end = rest_.find('"', 1); end != Text::npos; end = rest_.find('"', end + 1)) {
    const size_t backslashes = end - 1 - rest_.find_last_not_of('\\', end - 1);
    if (backslashes % 2 == 0) return advance(end + 1).substr(1, end - 1);
  }
  source_.fail(rest_, "this string is never closed");
}

Text Cursor::group() {
  const Text start = rest();
  if (start.empty() || closer_of(start[0]) == 0) fail_expecting("a bracket");
  std::string awaited(1, closer_of(advance(1)[0]));
  while (!awaited.empty()) {
    advance(count_while(rest_, [](char letter) { return !matters_in_group(letter); }));
    if (rest_.empty()) source_.fail(start, fmt::format("this '{}' is never closed", start[0]));
    const char letter = rest_[0];
    // Within other brackets, '<' and '>' may be comparisons. So may the '>' of an arrow be
    // anywhere.
    const bool is_angle = letter == '<' || letter == '>';
    const bool pairs = !is_angle || (awaited.back() == '>' && *(rest_.data() - 1) != '-');
    if (letter == '"') {
      quoted();
    } else if (rest_.starts_with("//")) {
      skip_comment();
    } else if (letter == '/' || !pairs) {
      advance(1);
    } else if (closer_of(letter) != 0) {
      awaited += closer_of(advance(1)[0]);
    } else {
      expect(Text(&awaited.back(), 1));
      awaited.pop_back();
    }
  }
  return since(start).substr(1, since(start).size() - 2);
}

Text Cursor::until(std::string_view stops) {
  const Text start = rest();
  Text taken = start.substr(0, 0);
  while (!rest_.empty() && stops.find(rest_[0]) == Text::npos) {
    if (rest_.starts_with("//")) {
      skip_comment();
      continue;
    }
    const char letter = rest_[0];
    if (letter == '"') {
      quoted();
    } else if (closer_of(letter) != 0) {
      group();
    } else {
      advance(1);
    }
    if (!is_space(letter)) taken = since(start);
  }
  return taken;
}

Text Cursor::type() {
  const Text start = rest();
  take("!");
  if (word().empty()) fail_expecting("a type");
  const Text name = since(start);
  if (!sees("<")) return name;
  group();
  return since(start);
}

int hex_digit(char letter) {
  if (letter >= '0' && letter <= '9') return letter - '0';
  if (letter >= 'A' && letter <= 'F') return letter - 'A' + 10;
  return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

std::string unescape(const Source& source, Text quoted) {
  std::string bytes;
  for (size_t i = 0; i < quoted.size(); ++i) {
    if (quoted[i] != '\\') {
      bytes += quoted[i];
      continue;
    }
    const Text code = quoted.substr(++i, 2);
    const size_t named = code.empty() ? Text::npos : Text("nt\"\\").find(code[0]);
    if (named != Text::npos) {
      bytes += "\n\t\"\\"[named];
    } else if (code.size() == 2 && hex_digit(code[0]) >= 0 && hex_digit(code[1]) >= 0) {
      bytes += static_cast<char>(16 * hex_digit(code[0]) + hex_digit(code[1]));
      ++i;
    } else {
      source.fail(code, "this escape is not known");
    }
  }
  return bytes;
}

std::string excerpt(Text text) {
  constexpr size_t kMostShown = 32;
  const Text start = text.substr(0, kMostShown);
  return mlir_string(start.substr(0, start.find_first_of(" \r\n")));
}

}  // namespace tosavec::mlir
