#include "tosavec/harness/export/c_test.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/graphs/needed_release.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/export/stored_ranges.h"
#include "tosavec/harness/implementations/process/program_end.h"
#include "tosavec/harness/implementations/user/handover.h"
#include "tosavec/harness/implementations/user/plugin.h"
#include "tosavec/harness/judge/allowed_values.h"
#include "tosavec/testcase/identity.h"

namespace tosavec {
namespace {

using Strings = std::vector<std::string>;

/// No structure of the runner but tosavec_test is larger, with the names that it points to.
constexpr int64_t kEntryBytes = 96;
constexpr int64_t kTestBytes = 192;
/// What a compiler may put between two arrays.
constexpr int64_t kAlignment = 32;
/// A graph that is not valid may declare any size.
constexpr int64_t kMostInIllegalGraph = 1 << 16;

/// Whatever could end the literal, form a trigraph or break a line of the log becomes '_'.
std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool plain =
        letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
    literal += plain ? letter : '_';
  }
  return literal + '"';
}

std::string c_number(double value) {
  // A freestanding program has no <math.h>.
  if (std::isnan(value)) return "0.0 / 0.0";
  if (std::isinf(value)) return value < 0 ? "-1.0 / 0.0" : "1.0 / 0.0";
  return fmt::format("{:.17e}", value);
}

std::string_view c_status(Verdict::Kind kind) {
  if (kind == Verdict::Kind::Valid) return "TOSAVEC_VALID";
  return kind == Verdict::Kind::Error ? "TOSAVEC_ERROR" : "TOSAVEC_UNPREDICTABLE";
}

/// True for what run_operator is given: the rest only moves tensors, or has no meaning.
bool goes_to_kernel(const Operator& node) {
  const Family family = info(node.op).family;
  return family != Family::DataNodes && family != Family::ControlFlow &&
         family != Family::Variable && family != Family::Custom && !is_constant(node);
}

class Printer {
 public:
  Printer(const std::string& id, const TestCase& test, const Device& device)
      : test_(test), device_(device), block_(test.graph.main()), made_{id} {}

  CTest print() && {
    const std::string file = serialize_graph(test_.graph, Encoding::Binary);
    Tensor file_bytes(DType::UInt8, {std::ssize(file)});
    std::ranges::copy(file, file_bytes.data<char>());
    Strings inputs;
    for (size_t i = 0; i < block_.inputs.size(); ++i)
      inputs.push_back(entries_[block_.inputs[i]] = constant(block_.inputs[i], test_.inputs[i]));
    const bool runs_operators = has_only_operators();
    const std::string operators = runs_operators ? operator_table() : "0, NULL";
    Strings outputs;
    for (const ValueId id : block_.outputs)
      outputs.push_back(runs_operators ? entries_.at(id) : in_memory(id));
    // In braces, so that they are printed in this order by every compiler.
    const Strings fields{"NULL",
                         c_string(level_word(device_.level)),
                         std::string(c_status(test_.expected.kind)),
                         elements(file_bytes),
                         std::to_string(file.size()),
                         tensor_list(inputs),
                         tensor_list(outputs),
                         test_.expected.valid() ? allowed_table() : "NULL",
                         operators};
    return std::move(*this).finish(join(fields, ", "));
  }

  CTest print_left_out(std::string_view reason) && {
    made_.constant_bytes += std::ssize(reason);
    return std::move(*this).finish(c_string(reason) +
                                   ", NULL, 0, NULL, 0, {0, NULL}, {0, NULL}, NULL, 0, NULL");
  }

 private:
  CTest finish(const std::string& fields) && {
    made_.source +=
        fmt::format("static const tosavec_test test_{0} = {{\"{0}\", {1},\n  {2}}};\n\n", made_.id,
                    c_string(test_.name), fields);
    made_.constant_bytes += kTestBytes + std::ssize(test_.name);
    return std::move(made_);
  }

  /// Starts the definition of an array, and returns its name.
  std::string start_array(std::string_view type, int64_t bytes) {
    std::string name = fmt::format("a{}_{}", made_.id, arrays_++);
    made_.source += fmt::format("static const {} {}[] = {{", type, name);
    made_.constant_bytes += bytes + kAlignment;
    return name;
  }

  /// C has no empty arrays.
  std::string array(std::string_view type, const Strings& items, int64_t bytes_each = kEntryBytes) {
    if (items.empty()) return "NULL";
    std::string name = start_array(type, std::ssize(items) * bytes_each);
    made_.source += join(items, bytes_each == kEntryBytes ? ",\n  " : ", ") + "};\n";
    return name;
  }

  std::string elements(const Tensor& tensor) {
    if (!tensor || tensor.size() == 0) return "NULL";
    constexpr int64_t kOnALine = 16;
    std::string name = start_array(fmt::format("uint{}_t", 8 * tensor.element_bytes()),
                                   static_cast<int64_t>(tensor.byte_size()));
    for (int64_t i = 0; i < tensor.size(); ++i) {
      if (i % kOnALine == 0) made_.source += "\n  ";
      fmt::format_to(std::back_inserter(made_.source), "{:#x},", tensor.bits(i));
    }
    made_.source += "};\n";
    return name;
  }

  /// The initialiser of a tosavec_tensor.
  std::string tensor_entry(ValueId id, int64_t count, const std::string& data) {
    const Value& value = block_.values[id];
    Strings sizes;
    for (const int64_t size : value.shape) sizes.push_back(std::to_string(size));
    return fmt::format("{{{}, {}, {}, {}, {}, (void*){}}}", c_string(info(value.type).name),
                       sizes.size(), array("int64_t", sizes, sizeof(int64_t)), count,
                       count * info(value.type).bytes, data);
  }

  std::string constant(ValueId id, const Tensor& data) {
    return tensor_entry(id, data ? data.size() : 0, elements(data));
  }

  std::string in_memory(ValueId id) {
    const Value& value = block_.values[id];
    const int64_t count = element_count(value.shape);
    if (count <= 0 || (!test_.expected.valid() && count > kMostInIllegalGraph))
      return tensor_entry(id, 0, "NULL");
    constexpr int64_t kWord = sizeof(uint64_t);
    const int64_t first_word = made_.memory_bytes / kWord;
    made_.memory_bytes += (count * info(value.type).bytes + kWord - 1) / kWord * kWord;
    return tensor_entry(id, count, fmt::format("(memory + {})", first_word));
  }

  std::string tensor_list(const Strings& entries) {
    return fmt::format("{{{}, {}}}", entries.size(), array("tosavec_tensor", entries));
  }

  /// True if running the computing operators one after another gives every output.
  [[nodiscard]] bool has_only_operators() const {
    const std::vector<bool> constants = find_constants(block_);
    const auto is_computed = [&](ValueId id) {
      return !constants[id] && std::ranges::count(block_.inputs, id) == 0;
    };
    return test_.expected.valid() && std::ranges::all_of(block_.outputs, is_computed) &&
           std::ranges::all_of(block_.values, &std::string::empty, &Value::variable) &&
           std::ranges::all_of(block_.operators, [](const Operator& node) {
             return goes_to_kernel(node) || is_constant(node);
           });
  }

  std::string attribute_table(const Operator& node) {
    Strings attributes;
    for (const AttributeField& field : info(node.op).attributes_in(kRelease1)) {
      Strings numbers;
      for (const double number : numbers_of(node.attributes, field))
        numbers.push_back(c_number(number));
      attributes.push_back(fmt::format("{{{}, {}, {}, {}}}", c_string(field.name), numbers.size(),
                                       array("double", numbers, sizeof(double)),
                                       c_string(to_string(node.attributes, field))));
    }
    return fmt::format("{}, {}", attributes.size(), array("tosavec_attribute", attributes));
  }

  std::string operator_table() {
    Strings operators;
    for (const size_t index : schedule(block_)) {
      const Operator& node = block_.operators[index];
      if (is_constant(node)) {
        entries_[node.outputs[0]] = constant(node.outputs[0], block_.values[node.outputs[0]].data);
        continue;
      }
      Strings inputs;
      Strings outputs;
      for (const ValueId id : node.inputs) inputs.push_back(entries_.at(id));
      for (const ValueId id : node.outputs) outputs.push_back(entries_[id] = in_memory(id));
      const Strings fields{c_string(info(node.op).name), attribute_table(node), tensor_list(inputs),
                           tensor_list(outputs)};
      operators.push_back("{" + join(fields, ", ") + "}");
    }
    return fmt::format("{}, {}", operators.size(), array("tosavec_operator", operators));
  }

  std::string allowed_table() {
    const std::optional<std::vector<oracle::Ranges>> allowed = allowed_outputs(test_, device_);
    if (!allowed) throw Unsupported("no ranges would tell its right results from wrong ones");
    Strings entries;
    for (size_t i = 0; i < allowed->size(); ++i) {
      const DType type = block_.values[block_.outputs[i]].type;
      const StoredRanges stored = store_ranges((*allowed)[i], type);
      const std::string low = elements(stored.low);
      const std::string high = identical(stored.low, stored.high) ? low : elements(stored.high);
      entries.push_back(fmt::format("{{{}, {}, {}, {:#x}}}", low, high, elements(stored.nan),
                                    greatest_magnitude(type)));
    }
    return array("tosavec_allowed", entries);
  }

  const TestCase& test_;
  const Device& device_;
  const Block& block_;
  CTest made_;
  int64_t arrays_ = 0;
  /// The tensor_entry() of each value so far.
  std::map<ValueId, std::string> entries_;
};

}  // namespace

std::string c_test_id(const TestCase& test, const Device& device) {
  return Digest().add(test.name).add(digest_of(test, device.level)).text();
}

CTest to_c(const std::string& id, const TestCase& test, const Device& device) {
  if (needs_more_than_1_0(test.graph))
    throw Unsupported("the C runner does not know the 1.1 draft");
  return Printer(id, test, device).print();
}

CTest to_c_left_out(const std::string& id, const TestCase& test, std::string_view reason) {
  return Printer(id, test, {}).print_left_out(reason);
}

}  // namespace tosavec
