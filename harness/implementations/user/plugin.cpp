#include "tosavec/harness/implementations/user/plugin.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstring>
#include <deque>

#include <tosavec_plugin.h>
#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/versions/operand_order.h"
#include "tosavec/core/graphs/needed_release.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/implementations/process/program_end.h"
#include "tosavec/harness/implementations/user/handover.h"

namespace tosavec {
namespace {

constexpr size_t kMessageSize = 512;
/// Outputs start as this, so that one which is left unset is wrong, and is so each time.
constexpr int kUnset = 0xA5;

/// A kernel that rounds its last store up to a vector or a burst writes no further than this.
constexpr size_t kGuardBytes = 256;
constexpr char kGuard = 0x5C;

// Under AddressSanitizer a tensor's ends are watched already, and for reads too.
#if defined(__SANITIZE_ADDRESS__)
constexpr bool kIsSanitized = true;
#elif defined(__clang__)
constexpr bool kIsSanitized = __has_feature(address_sanitizer);
#else
constexpr bool kIsSanitized = false;
#endif

/// The copy of a tensor that a plugin gets, between guard bytes.
class Guarded {
 public:
  explicit Guarded(const Tensor& tensor)
      : tensor_(tensor),
        // As far off a cache line as the tensor is, since a fuzzer moves its inputs on purpose.
        lead_(kIsSanitized ? 0
                           : kGuardBytes + reinterpret_cast<uintptr_t>(tensor.data<void>()) % 64),
        memory_(
            DType::Int8,
            {static_cast<int64_t>(tensor.byte_size() + lead_ + (kIsSanitized ? 0 : kGuardBytes))},
            INT64_MAX) {
    std::memset(memory_.data(), kGuard, memory_.byte_size());
    bytes_of(tensor).copy(data(), tensor.byte_size());
  }

  [[nodiscard]] char* data() { return tensor_ ? memory_.data<char>() + lead_ : nullptr; }
  [[nodiscard]] bool is_unchanged() const { return inside() == bytes_of(tensor_); }
  void copy_back() { inside().copy(tensor_.data<char>(), tensor_.byte_size()); }

  /// Where a guard byte was written, in words; empty if none was.
  [[nodiscard]] std::string breach() const {
    const std::string_view all = bytes_of(memory_);
    const size_t before = all.substr(0, lead_).find_first_not_of(kGuard);
    if (before != std::string_view::npos) return fmt::format("{} bytes before", lead_ - before);
    const size_t after = all.substr(lead_ + tensor_.byte_size()).find_last_not_of(kGuard);
    return after == std::string_view::npos ? ""
                                           : fmt::format("{} bytes past the end of", after + 1);
  }

 private:
  static std::string_view bytes_of(const Tensor& tensor) {
    return {tensor.data<char>(), tensor.byte_size()};
  }
  [[nodiscard]] std::string_view inside() const {
    return bytes_of(memory_).substr(lead_, tensor_.byte_size());
  }

  Tensor tensor_;
  size_t lead_;
  Tensor memory_;
};

/// The names in the tables of types and operators are string literals, and so end in NUL.
const char* c_name(std::string_view literal) { return &literal.front(); }

/// The C form of some values. That of a block-scaled one is in planes of its own.
class CTensors {
 public:
  CTensors(const Block& block, const ValueIds& ids, std::span<const Tensor> data) {
    for (size_t i = 0; i < ids.size(); ++i) {
      const Value& value = block.values[ids[i]];
      const bool is_split = is_block_scaled(value.type) && data[i];
      const Planes& own =
          planes_.emplace_back(is_split ? split_planes(data[i]) : Planes{data[i], {}});
      values.push_back(lend(value.type, value.shape, own.values, i));
      scales.push_back(is_split ? lend(DType::Fp8E8M0, own.scales.shape(), own.scales, i)
                                : tosavec_tensor{});
    }
  }

  /// What the plugin has written where it must not, in words; empty if it has not.
  [[nodiscard]] std::string stray_write(std::string_view role, bool may_write) const {
    for (const auto& [index, copy] : copies_) {
      if (const std::string where = copy.breach(); !where.empty())
        return fmt::format("it wrote up to {} {} {}", where, role, index);
      if (!may_write && !copy.is_unchanged()) return fmt::format("it changed {} {}", role, index);
    }
    return "";
  }

  /// Takes what the plugin has written.
  void copy_into(std::span<Tensor> data) {
    for (auto& [index, copy] : copies_) copy.copy_back();
    for (size_t i = 0; i < data.size(); ++i) {
      if (!planes_[i].scales) continue;
      const Tensor joined = join_planes(planes_[i].values, planes_[i].scales);
      std::memcpy(data[i].data(), joined.data(), joined.byte_size());
    }
  }

  std::vector<tosavec_tensor> values;
  std::vector<tosavec_tensor> scales;

 private:
  tosavec_tensor lend(DType type, const Shape& shape, const Tensor& data, size_t index) {
    Guarded& copy = copies_.emplace_back(index, Guarded(data)).second;
    return {c_name(info(type).name),          shape.size(),     shape.data(),
            static_cast<size_t>(data.size()), data.byte_size(), copy.data()};
  }

  std::deque<Planes> planes_;
  std::deque<std::pair<size_t, Guarded>> copies_;
};

/// Calls `function` with the C form of these tensors.
template <typename Function>
Outcome call_with(const Block& block, const ValueIds& input_ids, std::span<const Tensor> inputs,
                  const ValueIds& output_ids, std::span<Tensor> outputs, const Level& level,
                  const Function& function) {
  for (Tensor& output : outputs) {
    if (output) std::memset(output.data(), kUnset, output.byte_size());
  }
  const CTensors in(block, input_ids, inputs);
  CTensors out(block, output_ids, outputs);
  std::array<char, kMessageSize> message{};
  const int status = function(tosavec_call{in.values.size(), in.values.data(), out.values.size(),
                                           out.values.data(), level_word(level), message.data(),
                                           kMessageSize - 1, in.scales.data(), out.scales.data()});
  for (const std::string& stray :
       {out.stray_write("output", true), in.stray_write("input", false)}) {
    if (!stray.empty()) return Outcome::failed(Fault::StrayWrite, stray);
  }
  out.copy_into(outputs);
  return Outcome::of_status(status, last_words(message.data()));
}

class Plugin : public Implementation {
 public:
  Plugin(const Side& side, const tosavec_plugin& functions, Path library)
      : Implementation(side), functions_(functions), library_(std::move(library)) {}

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    if (functions_.version < TOSAVEC_PLUGIN_VERSION_2 && needs_more_than_1_0(test.graph))
      return Outcome::not_carried("the 1.1 draft needs version 2 of the plugin interface");
    const bool legal = validate(test.graph, options.device).valid();
    if (functions_.run_graph == nullptr)
      return legal ? walk(test, options.device) : Outcome::not_carried(kNoIllegalGraphs);

    const Block& block = test.graph.main();
    Tensors outputs;
    for (const ValueId id : block.outputs) {
      const Value& value = block.values[id];
      constexpr int64_t kMostInIllegalGraph = 1 << 24;
      outputs.push_back(legal || element_count(value.shape) <= kMostInIllegalGraph
                            ? Tensor(value.type, value.shape)
                            : Tensor());
    }
    const std::string file = serialize_graph(test.graph, Encoding::Binary);
    Outcome outcome = call_with(block, block.inputs, test.inputs, block.outputs, outputs,
                                options.device.level, [&](const tosavec_call& tensors) {
                                  return functions_.run_graph(file.data(), file.size(), &tensors);
                                });
    if (outcome.is_valid()) outcome.outputs = std::move(outputs);
    return outcome;
  }

  [[nodiscard]] std::vector<Path> files() const override { return {library_}; }

 private:
  static constexpr const char* kNoIllegalGraphs =
      "a plugin of operators is not given illegal graphs";

  [[nodiscard]] Outcome run_operator(const OpView& view, const OpCall& call) const {
    std::deque<std::pair<std::vector<double>, std::string>> storage;
    std::vector<tosavec_attribute> attributes;
    const Release release = functions_.version < TOSAVEC_PLUGIN_VERSION_2 ? kRelease1 : kDraft;
    for (const AttributeField& field : info(call.op).attributes_in(release)) {
      const auto& [numbers, text] =
          storage.emplace_back(numbers_of(call.attrs, field), to_string(call.attrs, field));
      attributes.push_back({c_name(field.name), numbers.size(), numbers.data(), text.c_str()});
    }
    const Tensors inputs = in_file_order(call.op, Tensors(call.in.begin(), call.in.end()));
    return call_with(view.block, in_file_order(call.op, view.node.inputs), inputs,
                     view.node.outputs, call.out, view.level(), [&](const tosavec_call& tensors) {
                       return functions_.run_operator(c_name(info(call.op).name), attributes.data(),
                                                      attributes.size(), &tensors);
                     });
  }

  [[nodiscard]] Outcome walk(const TestCase& test, const Device& device) const {
    std::optional<Outcome> last;
    const auto compute = [&](const OpView& view, const OpCall& call) {
      last = run_operator(view, call);
      require(last->is_valid(), "");
    };
    try {
      RunResult result = interpret(test.graph, test.inputs, compute, {device});
      if (!last) return Outcome::not_carried("the graph has no operator for a plugin to compute");
      if (!last->is_valid()) return *last;
      return result.verdict.valid() ? Outcome{{{}, std::move(result.outputs)}}
                                    : Outcome::not_carried(kNoIllegalGraphs);
    } catch (const Error& error) {
      return Outcome::unsupported(error.what());
    }
  }

  const tosavec_plugin& functions_;
  Path library_;
};

}  // namespace

std::vector<double> numbers_of(const Attributes& attrs, const AttributeField& field) {
  const auto numbers = [&]<typename T>(T Attributes::*member) -> std::vector<double> {
    if constexpr (std::is_same_v<T, Ints>) return {(attrs.*member).begin(), (attrs.*member).end()};
    if constexpr (std::is_arithmetic_v<T>) return {static_cast<double>(attrs.*member)};
    return {};
  };
  return std::visit(numbers, field.member);
}

std::unique_ptr<Implementation> load_plugin(const Side& side, const Path& library) {
  // Never closed: libFuzzer keeps pointers to its counters.
  void* handle = dlopen(std::filesystem::absolute(library).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw Error("{}", dlerror());
  const auto get =
      reinterpret_cast<decltype(&tosavec_get_plugin)>(dlsym(handle, "tosavec_get_plugin"));
  const tosavec_plugin* functions = get != nullptr ? get() : nullptr;
  if (functions == nullptr)
    throw Error("{}: it is no plugin: tosavec_get_plugin() is missing or gives null",
                library.string());
  if (functions->version < 1 || functions->version > TOSAVEC_PLUGIN_VERSION_2)
    throw Error("{}: it has version {} of the plugin interface, and this tosavec knows 1 to {}",
                library.string(), functions->version, TOSAVEC_PLUGIN_VERSION_2);
  if (functions->run_graph == nullptr && functions->run_operator == nullptr)
    throw Error("{}: it has neither run_graph nor run_operator", library.string());
  return std::make_unique<Plugin>(side, *functions, library);
}

}  // namespace tosavec
