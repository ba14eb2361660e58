#include "tosavec/harness/implementations/peers/mlir_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/text.h"

namespace tosavec::mlir_program {
namespace {

using Strings = std::vector<std::string>;

std::string_view unindented(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(' '), line.size()));
}

/// The number that directly follows the first `words` in `text`.
std::optional<size_t> number_after(std::string_view text, std::string_view words) {
  const size_t at = text.find(words);
  if (at == std::string_view::npos) return std::nullopt;
  size_t number = 0;
  const auto read =
      std::from_chars(text.data() + at + words.size(), text.data() + text.size(), number);
  return read.ec == std::errc() ? std::optional(number) : std::nullopt;
}

/// As "llvm.add" of "%2 = llvm.add %0, %1 : i64". Empty for a label or a closing brace.
std::string_view operation_in(std::string_view line) {
  line = unindented(line);
  if (line.starts_with('^') || line.starts_with('}')) return {};
  if (line.starts_with('%')) line = unindented(line.substr(line.find('=') + 1));
  if (line.starts_with('"')) line.remove_prefix(1);
  return line.substr(0, line.find_first_of(" (\""));
}

Strings types_of(const Block& block, const ValueIds& ids) {
  Strings types;
  for (const ValueId id : ids)
    types.push_back(mlir_type(block.values[id].type, block.values[id].shape));
  return types;
}

}  // namespace

std::string suffix(size_t test, size_t tests) { return tests == 1 ? "" : fmt::format("_{}", test); }

std::string graph_function(const std::string& module, const std::string& suffix) {
  constexpr std::string_view kMain = "func.func @main";
  const size_t start = module.find('\n') + 1;
  std::string contents = module.substr(start, module.rfind('}') - start);
  return contents.insert(contents.find(kMain) + kMain.size(), suffix);
}

std::string input_file(const TestCase& test, size_t input, const Strings& output_files) {
  constexpr size_t kMostAsText = 1 << 16;
  const bool is_large = test.inputs[input].byte_size() > kMostAsText;
  const DType type = test.inputs[input].type();
  // What a narrower type's unused bits should be is the compiler's to say.
  return is_large && info(type).bits == 8 * info(type).bytes && !output_files.empty()
             ? fmt::format("{}.input-{}", output_files.front(), input)
             : "";
}

std::string run_function(const TestCase& test, const Block& shown, const Strings& output_files,
                         const std::string& suffix) {
  const Block& block = test.graph.main();
  std::string globals;
  std::string body = "%mode = arith.constant 384 : i32\n";
  // The casts are for sizes that main does not know.
  Strings inputs;
  const Strings input_types = types_of(shown, shown.inputs);
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    const Tensor& input = test.inputs[i];
    inputs.push_back(fmt::format("%in{}", i));
    const std::string type = mlir_type(input.type(), input.shape());
    if (const std::string file = input_file(test, i, output_files); file.empty()) {
      body += fmt::format("%data{} = arith.constant {}\n", i, mlir_elements(input));
    } else {
      globals += fmt::format("llvm.mlir.global private constant @source{}{}({})\n", i, suffix,
                             mlir_string(file + '\0'));
      body += fmt::format(R"(%store{0} = memref.alloc() : {1}
%start{0} = memref.extract_aligned_pointer_as_index %store{0} : {1} -> index
%at{0} = arith.index_cast %start{0} : index to i64
%source{0} = llvm.mlir.addressof @source{0}{4} : !llvm.ptr
%flags{0} = arith.constant 0 : i32
%opened{0} = llvm.call @open(%source{0}, %flags{0}) : (!llvm.ptr, i32) -> i32
%length{0} = arith.constant {3} : i64
%read{0} = llvm.call @read(%opened{0}, %at{0}, %length{0}) : (i32, i64, i64) -> i64
%shut{0} = llvm.call @close(%opened{0}) : (i32) -> i32
%data{0} = bufferization.to_tensor %store{0} restrict : {1} to {2}
)",
                          i, "memref" + type.substr(sizeof("tensor") - 1), type, input.byte_size(),
                          suffix);
    }
    body += fmt::format("%in{0} = tensor.cast %data{0} : {1} to {2}\n", i, type, input_types[i]);
  }
  const Strings output_types = types_of(block, block.outputs);
  const Strings result_types = types_of(shown, shown.outputs);
  body +=
      fmt::format("{}func.call @main{}({}) : ({}) -> ({})\n",
                  output_types.empty() ? "" : fmt::format("%result:{} = ", output_types.size()),
                  suffix, join(inputs, ", "), join(input_types, ", "), join(result_types, ", "));
  for (size_t i = 0; i < output_types.size(); ++i) {
    const Value& value = block.values[block.outputs[i]];
    globals += fmt::format("llvm.mlir.global private constant @path{}{}({})\n", i, suffix,
                           mlir_string(output_files[i] + '\0'));
    body += fmt::format("%out{0} = tensor.cast %result#{0} : {1} to {2}\n", i, result_types[i],
                        output_types[i]);
    body += fmt::format(R"(%buffer{0} = bufferization.to_buffer %out{0} read_only : {2} to {1}
%index{0} = memref.extract_aligned_pointer_as_index %buffer{0} : {1} -> index
%address{0} = arith.index_cast %index{0} : index to i64
%path{0} = llvm.mlir.addressof @path{0}{4} : !llvm.ptr
%file{0} = llvm.call @creat(%path{0}, %mode) : (!llvm.ptr, i32) -> i32
%size{0} = arith.constant {3} : i64
%written{0} = llvm.call @write(%file{0}, %address{0}, %size{0}) : (i32, i64, i64) -> i64
%closed{0} = llvm.call @close(%file{0}) : (i32) -> i32
)",
                        i, "memref" + output_types[i].substr(sizeof("tensor") - 1), output_types[i],
                        element_count(value.shape) * info(value.type).bytes, suffix);
  }
  return fmt::format("{}func.func @run{}() {{\n{}return\n}}\n", globals, suffix, body);
}

std::string with_quick_code(const std::string& functions) {
  std::string text;
  for (std::string& line : split(functions, '\n')) {
    if (unindented(line).starts_with("func.func @"))
      line.insert(line.rfind('{'), R"(attributes {passthrough = ["noinline", "optnone"]} )");
    text += line + '\n';
  }
  return text;
}

std::vector<std::optional<size_t>> owners_of_lines(const std::string& text) {
  std::vector<std::optional<size_t>> owners;
  std::optional<size_t> owner;
  size_t depth = 0;
  for (const std::string& line : split(text, '\n')) {
    const std::string_view words = unindented(line);
    if (!owner && (words.starts_with("func.func @") || words.starts_with("llvm.func @"))) {
      owner = number_after(words, "func @main_");
      if (!owner) owner = number_after(words, "func @run_");
      depth = line.size() - words.size();
    }
    owners.push_back(owner);
    if (words == "}" && line.size() == depth + 1) owner.reset();
  }
  return owners;
}

Runnable make_runnable(const std::string& lowered, size_t tests) {
  const Strings lines = split(lowered, '\n');
  const std::vector<std::optional<size_t>> owners = owners_of_lines(lowered);
  Runnable runnable;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view operation = operation_in(lines[i]);
    if (owners[i] && !operation.empty() && !operation.starts_with("llvm."))
      runnable.unlowered.emplace(*owners[i], operation);
  }
  for (size_t i = 0; i < lines.size(); ++i) {
    if (!owners[i] || !runnable.unlowered.contains(*owners[i])) runnable.module += lines[i] + '\n';
  }
  std::string run = "llvm.func @run() {\n";
  for (size_t test = 0; test < tests; ++test) {
    if (!runnable.unlowered.contains(test))
      run += fmt::format("llvm.call @run_{}() : () -> ()\n", test);
  }
  const size_t end = std::min(runnable.module.rfind('}'), runnable.module.size());
  runnable.module.insert(end, run + "llvm.return\n}\n");
  return runnable;
}

}  // namespace tosavec::mlir_program
