#include "tosavec/harness/implementations/plugin.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>
#include <deque>

#include <tosavec_plugin.h>
#include "tosavec/core/block_scaling.h"
#include "tosavec/core/draft_features.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/operand_order.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/implementations/external.h"
#include "tosavec/harness/implementations/process.h"

namespace tosavec {
namespace {

constexpr size_t kMessageSize = 512;
/// Outputs start as this, so that one which is left unset is wrong, and is so each time.
constexpr int kUnset = 0xA5;

struct Reply {
  int status = TOSAVEC_VALID;
  std::array<char, kMessageSize> message{};
};

/// The names in the tables of types and operators are string literals, and so end in NUL.
const char* c_name(std::string_view literal) { return &literal.front(); }

tosavec_tensor describe_tensor(DType type, const Shape& shape, const Tensor& data) {
  return {c_name(info(type).name),          shape.size(),     shape.data(),
          static_cast<size_t>(data.size()), data.byte_size(), const_cast<void*>(data.data<void>())};
}

/// The C form of some values. That of a block-scaled one is in planes of its own.
class CTensors {
 public:
  CTensors(const Block& block, const ValueIds& ids, std::span<const Tensor> data) {
    for (size_t i = 0; i < ids.size(); ++i) {
      const Value& value = block.values[ids[i]];
      const bool is_split = is_block_scaled(value.type) && data[i];
      const Planes& own =
          planes_.emplace_back(is_split ? split_planes(data[i]) : Planes{data[i], {}});
      values.push_back(describe_tensor(value.type, value.shape, own.values));
      scales.push_back(is_split ? describe_tensor(DType::Fp8E8M0, own.scales.shape(), own.scales)
                                : tosavec_tensor{});
    }
  }

  /// Takes what a plugin has written into planes.
  void join_into(std::span<Tensor> data) const {
    for (size_t i = 0; i < data.size(); ++i) {
      if (!planes_[i].scales) continue;
      const Tensor joined = join_planes(planes_[i].values, planes_[i].scales);
      std::memcpy(data[i].data(), joined.data(), joined.byte_size());
    }
  }

  std::vector<tosavec_tensor> values;
  std::vector<tosavec_tensor> scales;

 private:
  std::deque<Planes> planes_;
};

/// Calls `function` with the C form of these tensors.
template <typename Function>
Reply call_with(const Block& block, const ValueIds& input_ids, std::span<const Tensor> inputs,
                const ValueIds& output_ids, std::span<Tensor> outputs, const Level& level,
                const Function& function) {
  for (Tensor& output : outputs) {
    if (output) std::memset(output.data(), kUnset, output.byte_size());
  }
  const CTensors in(block, input_ids, inputs);
  const CTensors out(block, output_ids, outputs);
  Reply reply;
  reply.status = function(tosavec_call{in.values.size(), in.values.data(), out.values.size(),
                                       out.values.data(), level_word(level), reply.message.data(),
                                       kMessageSize - 1, in.scales.data(), out.scales.data()});
  out.join_into(outputs);
  return reply;
}

/// Memory that a forked child shares with its parent.
class SharedMemory {
 public:
  explicit SharedMemory(size_t size)
      : size_(size),
        start_(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) {
    if (start_ == MAP_FAILED) throw std::bad_alloc();
  }
  SharedMemory(const SharedMemory&) = delete;
  ~SharedMemory() { munmap(start_, size_); }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(start_); }

 private:
  size_t size_;
  void* start_;
};

class Plugin : public Implementation {
 public:
  Plugin(std::string name, const tosavec_plugin& functions, const ImplementationOptions& options)
      : name_(std::move(name)), functions_(functions), options_(options) {}

  [[nodiscard]] std::string name() const override { return name_; }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    if (functions_.version < TOSAVEC_PLUGIN_VERSION_2 && needs_draft(test.graph))
      return Outcome::unsupported("the 1.1 draft needs version 2 of the plugin interface");
    const bool legal = validate(test.graph, options.device).valid();
    if (!legal && functions_.run_graph == nullptr)
      return Outcome::unsupported("a plugin of operators is not given illegal graphs");
    const Block& block = test.graph.main();
    Tensors outputs;
    for (const ValueId id : block.outputs) {
      const Value& value = block.values[id];
      constexpr int64_t kMostInIllegalGraph = 1 << 24;
      outputs.push_back(legal || element_count(value.shape) <= kMostInIllegalGraph
                            ? Tensor(value.type, value.shape)
                            : Tensor());
    }
    const std::string file =
        functions_.run_graph != nullptr ? serialize_graph(test.graph, Encoding::Binary) : "";
    const auto call = [&] {
      if (functions_.run_graph == nullptr) return walk(test, options.device, outputs);
      return call_with(block, block.inputs, test.inputs, block.outputs, outputs,
                       options.device.level, [&](const tosavec_call& tensors) {
                         return functions_.run_graph(file.data(), file.size(), &tensors);
                       });
    };
    return options_.isolate_plugins ? run_isolated(call, outputs) : outcome_of(call(), outputs);
  }

 private:
  static Outcome outcome_of(const Reply& reply, const Tensors& outputs) {
    Outcome outcome =
        outcome_of_process({ProcessResult::End::Exited, reply.status, reply.message.data()}, {});
    if (reply.status == TOSAVEC_VALID) outcome.outputs = outputs;
    return outcome;
  }

  Outcome run_isolated(const std::function<Reply()>& call, Tensors& outputs) const {
    size_t size = sizeof(Reply);
    for (const Tensor& output : outputs) size += output.byte_size();
    const SharedMemory memory(size);
    const auto for_each_output = [&](const auto& copy) {
      std::byte* at = memory.data() + sizeof(Reply);
      for (Tensor& output : outputs) {
        if (output) copy(output, at);
        at += output.byte_size();
      }
    };
    Reply& reply = *new (memory.data()) Reply{-1};
    const ProcessResult result = run_forked(
        [&] {
          const Reply own = call();
          for_each_output([](const Tensor& output, std::byte* at) {
            std::memcpy(at, output.data(), output.byte_size());
          });
          reply = own;
          return 0;
        },
        options_.timeout);
    if (result.end != ProcessResult::End::Exited)
      return outcome_of_process(result, options_.timeout);
    if (reply.status == -1)
      return Outcome::failed(Fault::Crashed,
                             fmt::format("it ended the process with status {}", result.code));
    for_each_output([](Tensor& output, const std::byte* at) {
      std::memcpy(output.data(), at, output.byte_size());
    });
    return outcome_of(reply, outputs);
  }

  [[nodiscard]] Reply run_operator(const OpView& view, const OpCall& call) const {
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

  Reply walk(const TestCase& test, const Device& device, Tensors& outputs) const {
    Reply reply;
    int64_t calls = 0;
    const auto compute = [&](const OpView& view, const OpCall& call) {
      ++calls;
      reply = run_operator(view, call);
      require(reply.status == TOSAVEC_VALID, "");
    };
    const auto say = [&](int status, std::string_view why) {
      reply.status = status;
      why.copy(reply.message.data(), kMessageSize - 1);
    };
    try {
      const RunResult result = interpret(test.graph, test.inputs, compute, {device});
      if (!result.verdict.valid() && reply.status == TOSAVEC_VALID)
        say(TOSAVEC_UNSUPPORTED, "a plugin of operators is not given illegal graphs");
      if (calls == 0) say(TOSAVEC_UNSUPPORTED, "the graph has no operator for a plugin to compute");
      if (result.verdict.valid()) outputs = result.outputs;
    } catch (const Error& error) {
      say(TOSAVEC_UNSUPPORTED, error.what());
    }
    return reply;
  }

  std::string name_;
  const tosavec_plugin& functions_;
  ImplementationOptions options_;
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

std::unique_ptr<Implementation> make_plugin(std::string name, const Path& library,
                                            const ImplementationOptions& options) {
  if (library.empty()) throw Error("plugin: needs a shared library, as in plugin:kernels.so");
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
  return std::make_unique<Plugin>(std::move(name), *functions, options);
}

}  // namespace tosavec
