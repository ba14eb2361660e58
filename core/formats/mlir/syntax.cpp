#include "tosavec/core/formats/mlir/syntax.h"

#include <algorithm>
#include <charconv>

#include <utility>
#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir/spellings.h"

namespace tosavec::mlir {
namespace {

class Parser {
 public:
  Parser(Cursor& cursor, Bodies bodies) : in_(cursor), bodies_(bodies) {}

  Operation operation() {
    check_stop();
    Operation op;
    if (in_.sees("%")) in_.list_until("=", [&] { op.results.push_back(name(":", 1)); });
    const bool is_generic = in_.sees("\"");
    op.name = in_.word_or_quoted();
    if (op.name.empty()) in_.fail_expecting("an operation");
    const Role role = role_of(op.name);
    const std::optional<Op> tosa = find_operation(op.name);
    if (role == Role::Foreign && op.name.find('.') == Text::npos)
      in_.source().fail(op.name, "expected an operation, and found " + excerpt(op.name));
    if (role == Role::Foreign || role == Role::Module || (role == Role::Function && depth_ > 0))
      in_.source().decline(op.name, "the operation " + excerpt(op.name) + " is not TOSA's");
    if (role == Role::Tosa && !tosa)
      in_.source().decline(op.name,
                           "the operation " + excerpt(op.name) + " is not in TOSA 1.0 or 1.1");

    if (is_generic) {
      generic(op);
    } else if (role == Role::Function) {
      function(op);
    } else if (role == Role::Constant) {
      attributes(op);
      typed_value(op, "value");
    } else if (tosa == Op::CondIf || tosa == Op::WhileLoop) {
      control_flow(op, *tosa);
    } else {
      custom(op);
    }
    op.location = location();
    return op;
  }

 private:
  Name name(Text separator, size_t number) {
    in_.expect("%");
    Name named{in_.suffix(), number};
    if (named.text.empty()) in_.fail_expecting("a name");
    if (!in_.take(separator)) return named;
    const Text digits = in_.word();
    if (std::from_chars(digits.begin(), digits.end(), named.number).ec != std::errc())
      in_.source().fail(digits, "expected a number");
    return named;
  }

  Text location() { return in_.take_word("loc") ? in_.group() : Text(); }

  Text symbol() {
    in_.expect("@");
    return in_.sees("\"") ? in_.quoted() : in_.suffix();
  }

  void operands(Operation& op) {
    while (in_.sees("%")) {
      op.operands.push_back(name("#", 0));
      if (!in_.take(",")) return;
    }
  }

  void attributes(Operation& op) {
    if (in_.take("<")) {
      op.attributes.read(in_);
      in_.expect(">");
    }
    if (in_.sees("{")) op.attributes.read(in_);
  }

  Parameter parameter() {
    Parameter one;
    if (in_.sees("%")) {
      one.name = name("#", 0).text;
      in_.expect(":");
    }
    one.type = in_.type();
    if (in_.sees("{")) one.attributes.read(in_);
    one.location = location();
    return one;
  }

  /// A list in parentheses, or one type.
  std::vector<Parameter> parameters() {
    if (!in_.take("(")) return {{.type = in_.type()}};
    std::vector<Parameter> all;
    in_.list_until(")", [&] { all.push_back(parameter()); });
    return all;
  }

  /// After the colon: a function's type, or one or more plain ones, which are the results' too.
  void signature(Operation& op) {
    op.result_types = parameters();
    while (in_.take(",")) op.result_types.push_back({.type = in_.type()});
    if (in_.take("->") || in_.take_word("to")) {
      op.operand_types = std::exchange(op.result_types, parameters());
    } else if (role_of(op.name) == Role::Return) {
      op.operand_types = std::exchange(op.result_types, {});
    }
  }

  /// As "dense<1> : tensor<2xi8>".
  void typed_value(Operation& op, Text attribute) {
    const Text start = in_.rest();
    in_.take("#");
    in_.literal();
    if (in_.sees("<")) in_.group();
    if (in_.take(":")) op.result_types = {{.type = in_.type()}};
    op.attributes.entries.push_back({attribute, in_.since(start)});
  }

  Region region(std::vector<Parameter> arguments = {}) {
    Region body{std::move(arguments)};
    if (!in_.sees("{")) in_.fail_expecting("'{'");
    if (bodies_ == Bodies::Skipped) {
      in_.group();
      return body;
    }
    // A function's own body is no nesting.
    in_.source().check_depth(in_.rest(), depth_++);
    in_.expect("{");
    if (in_.take("^")) {
      in_.suffix();
      if (in_.sees("(")) body.arguments = parameters();
      in_.expect(":");
    }
    while (!in_.take("}")) body.operations.push_back(operation());
    --depth_;
    return body;
  }

  void generic(Operation& op) {
    in_.expect("(");
    operands(op);
    in_.expect(")");
    attributes(op);
    if (in_.take("(")) in_.list_until(")", [&] { op.regions.push_back(region()); });
    attributes(op);
    in_.expect(":");
    signature(op);
    std::optional<Text> type = op.attributes.find("function_type");
    if (!type && role_of(op.name) == Role::Function) type = op.attributes.find("type");
    if (type) {
      Cursor stated(in_.source(), *type);
      Parser(stated, bodies_).signature(op);
    }
    std::optional<Text> named = op.attributes.find("callee");
    if (!named) named = op.attributes.find_either("sym_name");
    if (!named) return;
    Cursor cursor(in_.source(), *named);
    op.symbol = cursor.sees("@") ? Parser(cursor, bodies_).symbol() : cursor.word_or_quoted();
  }

  void custom(Operation& op) {
    if (in_.sees("@")) {
      op.symbol = symbol();
      if (in_.take("=")) return typed_value(op, "initial_value");
      in_.take(",");
    }
    const bool in_parentheses = in_.take("(");
    const bool returns = role_of(op.name) == Role::Return;
    if (returns) attributes(op);
    operands(op);
    if (in_parentheses) in_.expect(")");
    if (returns && op.operands.empty()) return;
    while (!in_.take(":")) {
      if (in_.sees("{") || in_.sees("<")) {
        attributes(op);
        continue;
      }
      Cursor ahead = in_;
      if (ahead.word().empty() || !(ahead.sees("(") || ahead.sees("<"))) in_.fail_expecting("':'");
      const Text keyword = in_.word();
      op.attributes.entries.push_back({keyword, in_.group(), true});
    }
    signature(op);
  }

  void control_flow(Operation& op, Op kind) {
    operands(op);
    std::vector<Parameter> arguments;
    const auto assignment = [&] {
      arguments.push_back({.name = name("#", 0).text});
      in_.expect("=");
      op.operands.push_back(name("#", 0));
    };
    if (in_.take("(")) in_.list_until(")", assignment);
    if (in_.take(":")) {
      if (kind == Op::CondIf) in_.type();
      const std::vector<Parameter> types = in_.sees("(") ? parameters() : std::vector<Parameter>();
      if (types.size() != arguments.size()) in_.fail_expecting("a type for each operand");
      for (size_t i = 0; i < types.size(); ++i) arguments[i].type = types[i].type;
    } else if (!arguments.empty()) {
      in_.fail_expecting("':'");
    }
    if (in_.take("->")) op.result_types = parameters();
    op.regions.push_back(region(arguments));
    in_.expect(kind == Op::CondIf ? "else" : "do");
    op.regions.push_back(region(arguments));
    in_.take_word("attributes");
    attributes(op);
  }

  void function(Operation& op) {
    // Its visibility.
    in_.word();
    op.symbol = symbol();
    if (!in_.sees("(")) in_.fail_expecting("'('");
    std::vector<Parameter> arguments = parameters();
    if (in_.take("->")) op.result_types = parameters();
    if (in_.take_word("attributes")) op.attributes.read(in_);
    if (in_.sees("{") && !in_.sees("{-#")) op.regions.push_back(region(std::move(arguments)));
  }

  Cursor& in_;
  Bodies bodies_;
  int64_t depth_ = 0;
};

}  // namespace

Operation parse_operation(Cursor& cursor, Bodies bodies) {
  return Parser(cursor, bodies).operation();
}

}  // namespace tosavec::mlir
