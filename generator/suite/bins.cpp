#include "tosavec/generator/suite/bins.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tosavec/generator/draft/draft.h"

namespace tosavec {
namespace {

/// A length that a call has, or 0 if its rank is too low for that axis.
struct Extent {
  std::string name;
  std::function<int64_t(const OpCall&)> of;
  bool is_batch = false;
};

bool has_weights(Op op) { return op == Op::Matmul || info(op).has_input(Operand::Role::Weight); }

/// SELECT's first operand is only its condition.
size_t first_data(Op op) { return op == Op::Select ? 1 : 0; }

bool holds_run_of_zeros(const OpCall& call) {
  constexpr int64_t kRun = 32;
  const Tensor& weights = call.in[1];
  const Tensor& zero = call.in.back();
  for (int64_t i = 0, run = 0; weights && zero && i < weights.size(); ++i) {
    run = weights.number(i) == zero.number(0) ? run + 1 : 0;
    if (run == kRun) return true;
  }
  return false;
}

class BinList {
 public:
  BinList(Op op, const DeviceDescription& device) : entry_(info(op)), device_(device) {}

  std::vector<Bin> make() && {
    std::vector<const TypeRow*> claimed = case_rows(entry_.op, kRelease1);
    std::erase_if(claimed,
                  [&](const TypeRow* row) { return !claims_row(device_, entry_.op, *row); });
    for (const bool reals : {false, true}) {
      take_rows(claimed, [=](const TypeRow& row) {
        return std::ranges::any_of(row.types, is_float) == reals;
      });
      add_sizes(reals ? "reals" : "integers");
    }
    for (const AttributeField& field : entry_.attributes_in(kRelease1))
      add_attribute(claimed, field);
    for (const TypeRow* row : claimed) {
      rows_ = {row};
      add_data(*row);
    }
    return std::move(bins_);
  }

 private:
  void take_rows(const std::vector<const TypeRow*>& all,
                 const std::function<bool(const TypeRow&)>& holds) {
    rows_ = all;
    std::erase_if(rows_, [&](const TypeRow* row) { return !holds(*row); });
  }

  void add(std::string_view kind, std::string name, std::function<bool(const OpCall&)> holds) {
    if (!rows_.empty()) bins_.push_back({kind, std::move(name), rows_, std::move(holds)});
  }

  /// A bin from each of `starts` to the next, as far as `most` allows.
  void add_classes(std::string_view kind, const std::string& name, const Ints& starts, int64_t most,
                   const std::function<int64_t(const OpCall&)>& value_of) {
    for (size_t i = 0; i < starts.size() && starts[i] <= most; ++i) {
      const int64_t first = starts[i];
      const int64_t last = i + 1 < starts.size() ? starts[i + 1] - 1 : INT64_MAX;
      const std::string range = last == INT64_MAX ? fmt::format("past {}", first - 1)
                                : last == first   ? fmt::format("of {}", first)
                                                  : fmt::format("of {} to {}", first, last);
      add(kind, fmt::format("{} {}", name, range), [=](const OpCall& call) {
        return IntegerRange{first, last}.contains(value_of(call));
      });
    }
  }

  /// The axes of the first operand, counted from the last, and the channels of a product.
  [[nodiscard]] std::vector<Extent> extents() const {
    const size_t position = first_data(entry_.op);
    const int64_t own = entry_.inputs[position].ranks_in(kRelease1).max;
    const int64_t rank = own == kAnyRank ? 4 : own;
    std::vector<Extent> all;
    for (int64_t back = 1; back <= std::min(rank, device_.level.max_rank); ++back) {
      const auto length = [=](const OpCall& call) {
        const Shape& shape = call.in[position].shape();
        return back <= std::ssize(shape) ? shape.end()[-back] : 0;
      };
      all.push_back({fmt::format("axis -{}", back), length, back == rank});
    }
    if (has_weights(entry_.op))
      all.push_back(
          {"output channels", [](const OpCall& call) { return call.out[0].shape().back(); }});
    return all;
  }

  void add_sizes(const std::string& family) {
    const std::vector<Extent> all = extents();
    // Another tensor of the test may be a few times as large.
    const int64_t most_elements = device_.max_elements / 16;
    const int64_t longest = std::min(device_.max_dimension, most_elements);
    for (size_t a = 0; a < all.size(); ++a) {
      add_classes("size", family + ", " + all[a].name,
                  all[a].is_batch ? Ints{1, 2, 17} : Ints{1, 2, 17, 257}, longest, all[a].of);
      for (size_t b = 0; b < a && !all[a].is_batch; ++b) {
        for (const int64_t side : {16, 32}) {
          if (all[b].is_batch || side >= longest || 4 * side * side > most_elements) continue;
          add("size cross",
              fmt::format("{}, {} and {} past {}", family, all[b].name, all[a].name, side),
              [side, one = all[a].of, other = all[b].of](const OpCall& call) {
                return std::min(one(call), other(call)) > side;
              });
        }
      }
    }
    for (const int bits : {12, 16, 20}) {
      if (int64_t{1} << bits > most_elements || (longest < 1 << (bits / 2 + 1))) continue;
      add("size", fmt::format("{}, a tensor past 2^{} bytes", family, bits),
          [=](const OpCall& call) {
            const auto is_past = [=](const Tensor& own) {
              return own.byte_size() > size_t{1} << bits;
            };
            return std::ranges::any_of(call.in, is_past) || std::ranges::any_of(call.out, is_past);
          });
    }
  }

  /// The values of a flag or a mode that the row can have on the device.
  [[nodiscard]] std::vector<std::string> settings(std::string_view field,
                                                  const TypeRow& row) const {
    const DType input = row.types.front();
    const DType output = case_type(entry_.outputs[0], row);
    std::vector<std::string> values;
    const auto add_if = [&](bool is_possible, std::initializer_list<const char*> words) {
      if (is_possible) values.insert(values.end(), words.begin(), words.end());
    };
    if (field == "nan_mode") add_if(is_float(input), {"PROPAGATE", "IGNORE"});
    if (field == "local_bound") add_if(is_float(input), {"false", "true"});
    add_if(field == "inverse" || field == "round" || field == "per_channel", {"false", "true"});
    if (field == "scale32") add_if(input != DType::Int48, {"false", "true"});
    if (field.ends_with("_unsigned"))
      add_if(info(input).bits <= 16 && info(output).bits <= 16, {"false", "true"});
    if (field == "mode") {
      add_if(input == output, {"NEAREST"});
      add_if(input != output || is_float(input), {"BILINEAR"});
    }
    if (field == "rounding_mode") {
      add_if(true, {"SINGLE_ROUND"});
      add_if((device_.features & feature::kInexactRound) != 0, {"INEXACT_ROUND"});
      add_if((device_.features & feature::kDoubleRound) != 0 && input != DType::Int48,
             {"DOUBLE_ROUND"});
    }
    return values;
  }

  void add_attribute(const std::vector<const TypeRow*>& claimed, const AttributeField& field) {
    const std::string name(field.name);
    std::set<std::string> values;
    for (const TypeRow* row : claimed) {
      for (const std::string& value : settings(name, *row)) values.insert(value);
    }
    for (const std::string& value : values) {
      take_rows(claimed, [&](const TypeRow& row) {
        return std::ranges::count(settings(name, row), value) > 0;
      });
      add("attribute", fmt::format("{} {}", name, value),
          [=](const OpCall& call) { return to_string(call.attrs, field) == value; });
    }
    rows_ = claimed;
    if (name == "axis") {
      add_classes(
          "attribute", "axes after its own", {0, 1, 2}, device_.level.max_rank - 1,
          [](const OpCall& call) { return std::ssize(call.in[0].shape()) - 1 - call.attrs.axis; });
    }
    // The others of a fixed length are the lists of a window.
    const int64_t most = name == "stride" ? device_.level.max_stride : device_.level.max_kernel / 2;
    for (size_t i = 0; i < field.length; ++i) {
      add_classes("attribute", fmt::format("{}[{}]", name, i),
                  name.ends_with("pad") ? Ints{0, 1, 4} : Ints{1, 2, 4, 9},
                  std::min(most, device_.max_dimension / 4),
                  [i, member = std::get<Ints Attributes::*>(field.member)](const OpCall& call) {
                    return (call.attrs.*member)[i];
                  });
    }
  }

  void add_data(const TypeRow& row) {
    const Op op = entry_.op;
    const size_t position = first_data(op);
    const DType type = case_type(entry_.inputs[position], row);
    const auto add_value = [&](const char* name, const std::function<bool(double)>& is_one) {
      add("data", fmt::format("{}, {}", to_string(row), name), [=](const OpCall& call) {
        const Tensor& data = call.in[position];
        for (int64_t i = 0; data && i < data.size(); ++i) {
          if (is_one(data.number(i))) return true;
        }
        return false;
      });
    };
    if (type == DType::Bool) return;
    if (has_weights(op)) add("data", to_string(row) + ", 32 weights of zero", holds_run_of_zeros);
    if (!is_float(type)) {
      const auto most = static_cast<double>(integer_range(type).max);
      add_value("the top quarter of the range", [=](double x) { return x > most / 2; });
      return add_value("the bottom quarter of the range", [=](double x) { return x < -most / 2; });
    }
    add_value("a zero", [](double x) { return x == 0; });
    add_value("a subnormal",
              [least = smallest_normal(type)](double x) { return x != 0 && std::abs(x) < least; });
    // POW REQUIREs finite operands, and a CAST to an integer a number.
    if (op == Op::Pow) return;
    if (has_infinity(type)) add_value("an infinity", [](double x) { return std::isinf(x); });
    if (op != Op::Cast || is_float(row.types.back()))
      add_value("a NaN", [](double x) { return std::isnan(x); });
  }

  const OperatorInfo& entry_;
  const DeviceDescription& device_;
  /// Those of the bins that are added next.
  std::vector<const TypeRow*> rows_;
  std::vector<Bin> bins_;
};

}  // namespace

std::vector<Bin> bins_of(Op op, const DeviceDescription& device) {
  if (info(op).family >= Family::DataNodes) return {};
  return BinList(op, device).make();
}

}  // namespace tosavec
