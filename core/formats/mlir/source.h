#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tosavec::mlir {

/// A piece of a Source's text, which so also says where it stands.
using Text = std::string_view;

/// Of modules, regions, calls and aliases. No TOSA level allows deeper control flow.
inline constexpr int64_t kMostNesting = 256;

/// A file's text, and the places in it.
class Source {
 public:
  Source(std::string name, std::string text);
  Source(const Source&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Text text() const { return text_; }
  [[nodiscard]] int64_t line_of(Text at) const;

  /// Throws Error as "file:line:column: cause".
  [[noreturn]] void fail(Text at, std::string_view cause) const;
  /// The same with Unsupported, for sound MLIR that is not TOSA 1.0.
  [[noreturn]] void decline(Text at, std::string_view cause) const;
  /// Throws LimitPassed past kMostNesting.
  void check_depth(Text at, int64_t depth) const;
  [[nodiscard]] std::string place_of(Text at) const;

 private:
  std::string name_;
  std::string text_;
  std::vector<size_t> line_starts_{0};
};

/// Reads tokens from a piece of text, passing over spaces and comments before each.
class Cursor {
 public:
  Cursor(const Source& source, Text text) : source_(source), rest_(text) {}

  [[nodiscard]] const Source& source() const { return source_; }
  /// All from the next token on.
  Text rest();
  bool at_end() { return rest().empty(); }
  bool sees(Text token) { return rest().starts_with(token); }
  bool take(Text token);
  /// As take(), but not the start of a longer word.
  bool take_word(Text wanted);
  void expect(Text token);
  [[noreturn]] void fail_expecting(std::string_view what);
  /// From `start` to the end of the last token.
  [[nodiscard]] Text since(Text start) const { return {start.begin(), rest_.begin()}; }

  /// Letters, digits and "_$."; may be empty.
  Text word();
  /// A word that may hold '-', as the names after '%', '^' and '@' do.
  Text suffix();
  /// A number or a word such as "true", with its signs.
  Text literal();
  /// What stands between quotation marks, with its escapes.
  Text quoted();
  Text word_or_quoted() { return sees("\"") ? quoted() : word(); }
  /// What stands between the next bracket and its partner.
  Text group();
  /// Up to one of `stops` outside all brackets, or to the end.
  Text until(std::string_view stops);
  Text type();

  /// Calls `read_item` for each item of a list with commas, and takes `closer`.
  template <typename ReadItem>
  void list_until(Text closer, const ReadItem& read_item) {
    if (take(closer)) return;
    read_item();
    while (take(",")) read_item();
    expect(closer);
  }

 private:
  Text advance(size_t length);
  void skip_comment();

  const Source& source_;
  Text rest_;
};

/// The value of a hexadecimal digit, or -1.
int hex_digit(char letter);

/// The bytes that a quoted string stands for.
std::string unescape(const Source& source, Text quoted);

/// The start of `text`, fit for a message.
std::string excerpt(Text text);

}  // namespace tosavec::mlir
