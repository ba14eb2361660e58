#include "tosavec/core/formats/mlir/outline.h"

#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir/spellings.h"

namespace tosavec::mlir {
namespace {

/// Where the next part starts. A longer rule of dashes is only a comment.
size_t find_marker(Text text) {
  constexpr Text kMarker = "\n// -----";
  size_t at = text.find(kMarker);
  while (at != Text::npos && text.substr(at + kMarker.size()).starts_with('-'))
    at = text.find(kMarker, at + 1);
  return at == Text::npos ? text.size() : at + 1;
}

/// By Arm's tosa.fbs_version, or by the specification_version of MLIR's tosa.target_env.
void note_stated_release(Text module_attributes, Part& part) {
  std::string text(module_attributes);
  std::erase_if(text, [](char letter) { return Text(" \t\r\n\"").find(letter) != Text::npos; });
  if (text.find("fbs_version=1.1") != std::string::npos ||
      text.find("specification_version=1.1") != std::string::npos)
    part.stated_release = kDraft;
}

Text alias_name(Cursor& in) {
  const Text start = in.rest();
  if (!in.take("#") && !in.take("!")) return {};
  in.suffix();
  return in.since(start);
}

/// The blobs within "{-# ... #-}", whichever dialect they belong to.
void read_resources(Cursor& in, Part& part) {
  while (!in.take("#-}")) {
    if (in.take("{") || in.take("}") || in.take(",")) continue;
    const Text key = in.word_or_quoted();
    in.expect(":");
    if (in.sees("\"")) {
      part.resources[key] = in.quoted();
    } else {
      in.word();
    }
  }
}

/// Whether an operation or an alias starts here, and not the rest of the line before.
bool starts_item(Cursor in) {
  if (in.at_end() || in.sees("}") || in.sees("{-#")) return true;
  if (!alias_name(in).empty()) return in.sees("=");
  const Text name = in.word_or_quoted();
  return role_of(name) != Role::Foreign || name.find('.') != Text::npos;
}

void skip_item(Cursor& in) {
  in.until("\n}");
  while (!starts_item(in)) in.until("\n}");
}

}  // namespace

Cursor Part::open(Text text) const {
  for (int64_t depth = 0;; ++depth) {
    source.check_depth(text, depth);
    Cursor in(source, text);
    const Text name = alias_name(in);
    // With a dot, it belongs to a dialect.
    if (name.empty() || name.find('.') != Text::npos || in.sees("<")) return {source, text};
    const auto found = aliases.find(name);
    if (found == aliases.end()) source.fail(name, excerpt(name) + " is not defined");
    text = found->second;
  }
}

Outline::Outline(const Source& source) : source_(source) {
  Text rest = source.text();
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  if (rest.starts_with("ML\xEFR")) rest = {};
  while (!rest.empty()) {
    const size_t length = find_marker(rest);
    read_part(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  if (!functions_.empty()) return;
  try {
    if (source.text().starts_with("ML\xEFR"))
      throw Error("{}: this is MLIR's bytecode: print it as text with mlir-opt", source.name());
    if (first_foreign_.empty()) throw Error("{}: the file holds no function", source.name());
    source.decline(first_foreign_, excerpt(first_foreign_) + " stands outside any func.func");
  } catch (const Error&) {
    add({.name = "main", .fault = std::current_exception()});
  }
}

void Outline::add(Function function) {
  const std::string wanted = function.name;
  while (name_counts_[function.name]++ > 0)
    function.name = fmt::format("{}-{}", wanted, name_counts_[wanted]);
  functions_.push_back(std::move(function));
}

void Outline::read_part(Text text) {
  Cursor in(source_, text);
  try {
    read_items(in, parts_.emplace_back(Part{source_}), 0);
    if (!in.at_end()) in.fail_expecting("an operation");
  } catch (const Error&) {
    add({.name = fmt::format("line-{}", source_.line_of(text)), .fault = std::current_exception()});
  }
}

void Outline::read_items(Cursor& in, Part& part, int64_t depth) {
  source_.check_depth(in.rest(), depth);
  Module& module = modules_.emplace_back(Module{part});
  while (!in.at_end() && !in.sees("}")) {
    const Text start = in.rest();
    if (in.take("{-#")) {
      read_resources(in, part);
      continue;
    }
    if (const Text alias = alias_name(in); !alias.empty()) {
      in.expect("=");
      in.take_word("type");
      part.aliases[alias] = in.until("\n");
      if (!starts_item(in)) skip_item(in);
      continue;
    }
    const Text name = Cursor(in).word_or_quoted();
    if (role_of(name) == Role::Module) {
      read_module(in, part, depth + 1);
    } else if (role_of(name) == Role::Function) {
      const Operation header = parse_operation(in, Bodies::Skipped);
      if (header.regions.empty()) continue;
      module.functions.emplace(header.symbol, in.since(start));
      add({unescape(source_, header.symbol), &module, in.since(start)});
    } else if (find_operation(name) == Op::Variable) {
      const Operation variable = parse_operation(in, Bodies::Skipped);
      if (!module.variables.emplace(variable.symbol, variable).second)
        source_.fail(variable.name, "this variable is declared twice");
    } else {
      if (!starts_item(in) && !in.sees("%")) in.fail_expecting("an operation");
      if (first_foreign_.empty()) first_foreign_ = name.empty() ? start.substr(0, 32) : name;
      skip_item(in);
    }
  }
}

void Outline::read_module(Cursor& in, Part& part, int64_t depth) {
  const bool is_generic = in.sees("\"");
  in.word_or_quoted();
  if (is_generic) {
    in.group();
    if (in.sees("<")) in.group();
    in.expect("(");
  } else {
    if (in.take("@")) in.sees("\"") ? in.quoted() : in.suffix();
    if (in.take_word("attributes")) note_stated_release(in.group(), part);
  }
  in.expect("{");
  if (in.take("^")) in.until("\n");
  read_items(in, part, depth);
  in.expect("}");
  if (is_generic) {
    in.expect(")");
    if (in.sees("{")) note_stated_release(in.group(), part);
    for (const Text token : {":", "(", ")", "->", "(", ")"}) in.expect(token);
  }
  if (in.take_word("loc")) in.group();
}

}  // namespace tosavec::mlir
