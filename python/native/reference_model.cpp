// For tosavec.reference_model. As Arm's module does, it takes each input for its bytes, whatever
// the array's type and shape. A small graph takes a few microseconds, so this is all one call.

#include "bindings.h"
#include "call.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/executor/executor.h"
#include "tosavec/executor/prepared_graph.h"
#include "tosavec/oracles/accuracy/precise_results.h"

namespace tosavec::python {
namespace {

class Model {
 public:
  Model(const nb::bytes& bytes, bool is_level_8k) : device_{is_level_8k ? kLevel8K : kLevelNone} {
    const std::string_view view(bytes.c_str(), bytes.size());
    Call().run_here([&] { graph_ = parse_graph(std::string(view), Encoding::Binary); });
  }

  /// The status, then the outputs if it is 0, or else the reason.
  nb::tuple run(const nb::list& arrays) {
    const Tensors inputs = to_inputs(arrays);
    // Preparing pays only for a graph that comes again.
    if (runs_++ == 1 && !has_unknown_sizes(graph_)) prepared_.emplace(graph_, "", device_);
    const PreparedGraph* prepared = prepared_ ? &*prepared_ : nullptr;
    return to_answer(without_gil([&] {
      return prepared != nullptr ? prepared->run(inputs)
                                 : Executor().run(graph_, inputs, {device_});
    }));
  }

  /// With what upstream's verifier takes in place of each output: its reference or its bounds.
  [[nodiscard]] nb::tuple run_precisely(const nb::list& arrays, bool gives_bounds) const {
    const Tensors inputs = to_inputs(arrays);
    // The rounded result is kept, so that no other tensor gets its address.
    std::map<const void*, std::pair<Tensor, Tensor>> precise;
    const auto observe = [&](const OpView& /*view*/, const OpCall& call) {
      const std::vector<oracle::PreciseResult> own = oracle::precise_results(call);
      for (size_t i = 0; i < own.size(); ++i) {
        const Tensor& wanted = gives_bounds && own[i].bounds ? own[i].bounds : own[i].reference;
        precise[call.out[i].data()] = {call.out[i], wanted};
      }
    };
    RunResult result = without_gil([&] {
      return Executor().run(graph_, inputs, {device_, {}, observe});
    });
    for (Tensor& output : result.outputs) {
      const auto found = precise.find(output.data());
      if (found != precise.end()) output = found->second.second.reshaped(output.shape());
    }
    return to_answer(std::move(result));
  }

 private:
  [[nodiscard]] Tensors to_inputs(const nb::list& arrays) const {
    const Block& block = graph_.main();
    if (arrays.size() != block.inputs.size())
      throw Error("the graph has {} inputs but {} were given", block.inputs.size(), arrays.size());
    Tensors inputs;
    for (const ValueId id : block.inputs) {
      const Value& value = block.values[id];
      const nb::object array = arrays[inputs.size()];
      const Shape shape =
          has_unknown_size(value) ? to_json(array.attr("shape")).get<Shape>() : value.shape;
      inputs.push_back(
          with_place(value.name, [&] { return adopt_buffer(value.type, shape, array); }));
    }
    return inputs;
  }

  static nb::tuple to_answer(RunResult result) {
    if (result.verdict.valid()) return nb::make_tuple(0, hand_over(std::move(result.outputs)));
    return nb::make_tuple(result.verdict.kind == Verdict::Kind::Unpredictable ? 1 : 2,
                          to_text_object(to_string(result.verdict)));
  }

  Device device_;
  Graph graph_;
  /// The GIL guards these two.
  int64_t runs_ = 0;
  std::optional<PreparedGraph> prepared_;
};

}  // namespace

void bind_reference_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def(nb::init<const nb::bytes&, bool>())
      .def("run", &Model::run)
      .def("run_precisely", &Model::run_precisely);
}

}  // namespace tosavec::python
