#include "device_faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "tosavec/core/operators/op_view.h"
#include "tosavec/generator/spaces/spaces.h"
#include "tosavec/oracles/accuracy/accuracy.h"

namespace tosavec::testing {
namespace {

struct KindOfFault {
  const char* name;
  FaultKind draw;
  bool is_of_data = false;
};

constexpr KindOfFault kKindsOfFault[] = {{"wrapped buffer", draw_wrapped_buffer},
                                         {"stale tile", draw_stale_tile},
                                         {"seam", draw_seam},
                                         {"corner", draw_corner},
                                         {"lost halo", draw_lost_halo},
                                         {"narrow address", draw_narrow_address},
                                         {"narrow pitch", draw_narrow_pitch},
                                         {"launch limit", draw_launch_limit},
                                         {"narrow field", draw_narrow_field},
                                         {"narrow accumulator", draw_narrow_accumulator, true},
                                         {"compression", draw_compression, true},
                                         {"rare value", draw_rare_value, true}};

/// Half of the draws are of the operators that accelerators are built for.
Op draw_faulty_operator(Random& random) {
  const bool wants_tiles = random.one_in(2);
  for (;;) {
    const OperatorInfo& entry = all_operators()[random.index(kOpCount)];
    const bool tiles = entry.family == Family::Tensor || entry.family == Family::Image;
    if (entry.releases.contain(kRelease1) && entry.family < Family::DataNodes &&
        (tiles || !wants_tiles))
      return entry.op;
  }
}

bool has_reals(const TypeRow* row) { return std::ranges::any_of(row->types, is_float); }

}  // namespace

std::string to_string(const DeviceFault& fault) {
  const std::string types = fault.rows.size() == 1     ? to_string(*fault.rows[0])
                            : has_reals(fault.rows[0]) ? "reals"
                                                       : "integers";
  return fmt::format("{}: {} {}: {}", fault.kind, info(fault.op).name, types, fault.place);
}

DeviceFault draw_fault(Random& random, bool in_one_row) {
  const KindOfFault kind = random.among(kKindsOfFault);
  for (;;) {
    const Op op = draw_faulty_operator(random);
    DeviceFault fault{op, case_rows(op, kRelease1), kind.name};
    const TypeRow* row = random.among(fault.rows);
    std::erase_if(fault.rows, [&](const TypeRow* other) {
      return kind.is_of_data || in_one_row ? other != row : has_reals(other) != has_reals(row);
    });
    if (kind.draw(fault, random)) return fault;
  }
}

void compute_with(const OpCall& call, size_t position, const Tensor& other) {
  Tensors inputs(call.in.begin(), call.in.end());
  inputs[position] = other;
  Executor().compute(call.on(inputs, call.out));
}

Ints kernel_of(const OpCall& call) {
  if (!info(call.op).has_input(Operand::Role::Weight)) return call.attrs.kernel;
  const auto first = call.in[1].shape().begin() + (call.op == Op::DepthwiseConv2d ? 0 : 1);
  return {first, first + std::ssize(call.attrs.stride)};
}

FaultTrial::FaultTrial(const std::vector<std::string>& names, uint64_t seed) : seed_(seed) {
  for (const std::string& name : names) {
    const CaseName parsed = parse_case_name(name);
    if (parsed.kind != CaseKind::Positive && parsed.kind != CaseKind::Level) continue;
    if (info(parsed.op).family >= Family::DataNodes) continue;
    Draft draft(parsed, {}, kLevel8K);
    spaces::describe(draft);
    const Operator& node = draft.subject();
    if (std::ranges::count(draft.block().outputs, node.outputs[0]) == 0) continue;
    Test test{name, &draft.row(), draft.subject_index(), node.attributes};
    const auto without_data = [&](const ValueIds& ids) {
      Tensors tensors;
      for (const ValueId id : ids) {
        const Value& value = draft.block().values[id];
        tensors.push_back(Tensor::adopt(value.type, value.shape, nullptr));
        test.elements += element_count(value.shape);
      }
      return tensors;
    };
    test.in = without_data(node.inputs);
    test.out = without_data(node.outputs);
    tests_[parsed.op].push_back(std::move(test));
  }
  for (auto& [op, tests] : tests_) std::ranges::stable_sort(tests, {}, &Test::elements);
}

FaultTrial::Result FaultTrial::run(const DeviceFault& fault) const {
  Result result;
  if (!tests_.contains(fault.op)) return result;
  for (const Test& test : tests_.at(fault.op)) {
    Tensors outputs = test.out;
    if (std::ranges::count(fault.rows, test.row) == 0 ||
        !fault.applies({fault.op, test.attrs, test.in, outputs}))
      continue;
    ++result.reached;
    if (!fails(test, fault)) continue;
    result.caught_by = test.name;
    break;
  }
  return result;
}

bool FaultTrial::fails(const Test& test, const DeviceFault& fault) const {
  const TestCase made = generate_case(test.name, {.seed = seed_}).test;
  bool is_refused = false;
  const auto observe = [&](const OpView& view, const OpCall& call) {
    if (&view.node != &view.block.operators[test.subject]) return;
    Tensors outputs;
    for (const Tensor& output : call.out) outputs.push_back(output.clone());
    const OpCall faulty = call.on(call.in, outputs);
    try {
      fault.spoil(faulty);
    } catch (const RequireFailure&) {
      // The wrong operands have no defined result, so this test is not credited.
      return;
    }
    is_refused = !std::ranges::equal(outputs, call.out, identical) &&
                 oracle::judge(faulty, made.bounds).has_value();
  };
  static_cast<void>(Executor().run(made.graph, made.inputs, {{}, {}, observe}));
  return is_refused;
}

}  // namespace tosavec::testing
