#include <algorithm>
#include <list>

#include <array>
#include <cmath>
#include "tosavec/generator/sizes/size_rules.h"

namespace tosavec {
namespace {

/// A suite cannot afford every rule for every operator. Those that tile in several dimensions get
/// the most, and those that treat each element alone the least.
enum class Effort : uint8_t { None, PassesThrough, Elementwise, Moves, Tiles };

Effort effort_for(Family family) {
  switch (family) {
    case Family::Tensor:
    case Family::Image: return Effort::Tiles;
    case Family::Reduction:
    case Family::DataLayout:
    case Family::ScatterGather:
    case Family::TypeConversion: return Effort::Moves;
    case Family::Activation:
    case Family::ElementwiseBinary:
    case Family::ElementwiseUnary:
    case Family::ElementwiseTernary:
    case Family::Comparison: return Effort::Elementwise;
    case Family::DataNodes:
    case Family::ControlFlow:
    case Family::Variable: return Effort::PassesThrough;
    case Family::Custom:
    case Family::ShapeOperators: break;
  }
  return Effort::None;
}

// Each cap leaves room for sizes a little past a power of two.
constexpr int64_t kPairOf128 = 24'000;
constexpr int64_t kPairOf256 = 90'000;
constexpr int64_t kPairOf512 = 320'000;
constexpr int64_t kTripleOf64 = 520'000;
constexpr int64_t kTripleOf256 = 24'000'000;
constexpr int64_t kTransformOf64 = 1 << 25;
/// For a test that takes several goals at once.
constexpr CostCap kPacked{10'000, 1 << 18};

/// Sizes that one test should have, each with its value.
using Goal = std::vector<std::pair<size_t, int64_t>>;

/// Far enough that a wrapped address spoils many results.
int64_t past_power(int bits) { return (int64_t{1} << bits) + (int64_t{1} << (bits - 7)); }

class LargeCases {
 public:
  LargeCases(SizedCases& plan, Effort effort)
      : plan_(plan),
        search_(plan.search),
        effort_(effort),
        extents_(search_.sizes_where(is_extent)) {}

  void add_for_family(const TypeRows& rows, size_t number, size_t count) {
    rows_ = rows;
    first_case_ = plan_.cases.size();
    if (effort_ == Effort::Tiles) add_long_axes(number, count);
    if (effort_ != Effort::Elementwise) add_tuples();
    take_narrowest_row();
    add_missing_marks(plan_, first_case_, rows, effort_ == Effort::Tiles ? 6 : 5);
    add_addresses(20, effort_ == Effort::Elementwise ? 3.5 : 6, true);
    // Unless the operator tiles, one family goes just past each power of two and the other onto it.
    if (number == 0 || effort_ == Effort::Tiles) add_ladder(1);
    if (number == 1 || effort_ == Effort::Tiles) add_ladder(0);
  }

  /// Takes each operand past 2^24 bytes. `rows` are those of all families.
  void add_largest_of_each(const TypeRows& rows, double most) {
    rows_ = rows;
    first_case_ = 0;
    add_addresses(24, most, false);
  }

  /// The same for whichever operand gets there with the fewest bytes in all.
  void add_largest(const TypeRows& rows) {
    const std::vector<size_t> operands = plan_.data_operands();
    const auto largest = [&](const Workload& load) {
      return std::max(load.operand_bytes[operands.front()], load.operand_bytes[operands.back()]);
    };
    rows_ = rows;
    take_row_by([&](const Workload& load) { return load.bytes - 1000 * largest(load); });
    std::optional<CaseSizes> best;
    for (int64_t form = 0; form < search_.forms(); ++form) {
      const auto sizes =
          search_.grow_until(search_.least(form), plan_.axes(), largest, past_power(24));
      if (sizes && (!best || search_.measure(*sizes).value().bytes <
                                 search_.measure(*best).value().bytes / 4 * 3))
        best = sizes;
    }
    if (best) plan_.add(*best);
  }

  /// Every row passes a count of 16 bits, in several batches. They take turns: with all extents
  /// large, or all but one.
  void add_for_row(const TypeRow* row) {
    search_.request.row = row;
    search_.aligns = true;
    const std::vector<size_t> operands = plan_.data_operands();
    const auto elements = [&](const Workload& load) {
      return std::max(load.operand_elements[operands.front()],
                      load.operand_elements[operands.back()]);
    };
    const auto has_done = [&](const SizedCases::Case& own) {
      return own.request.row == row && elements(own.load) > 1 << 16;
    };
    if (std::ranges::any_of(plan_.cases, has_done)) return;
    SizeSet set = plan_.axes();
    const size_t left_out = row_turn_++ % (extents_.size() + 1);
    if (left_out > 0 && extents_.size() > 2) std::erase(set, extents_[left_out - 1]);
    for (int64_t form = 0; form < search_.forms(); ++form) {
      CaseSizes start = search_.least(form);
      if (search_.kinds()[0] == SizeKind::Count) start = search_.with(start, 0, 5);
      const auto sizes =
          search_.grow_until(start, set, elements, past_power(16), {.multiply_adds = 1 << 23});
      const std::optional<Workload> load = sizes ? search_.measure(*sizes) : std::nullopt;
      if (load && load->error_share < 0.25) return plan_.add(*sizes);
    }
  }

 private:
  /// The rows of a family take turns, and so do odd and aligned channels.
  void take_next_row() {
    search_.request.row = rows_[turn_ % rows_.size()];
    search_.aligns = turn_++ % 3 == 2;
  }

  /// Takes the row for which `key` is least, on a case of some size.
  void take_row_by(const SizeSearch::Quantity& key) {
    search_.aligns = false;
    search_.request.row = *std::ranges::min_element(rows_, {}, [&](const TypeRow* row) {
      search_.request.row = row;
      const std::optional<Workload> load = search_.measure(search_.least());
      return load ? key(*load) : INT64_MAX;
    });
  }

  void take_narrowest_row() {
    take_row_by([](const Workload& load) { return load.bytes; });
  }

  void add_long_axis(size_t index, int bits, int64_t first_form) {
    take_narrowest_row();
    const int64_t length = search_.past(index, bits);
    for (int64_t form = first_form; form < first_form + search_.forms(); ++form) {
      const CaseSizes sizes = search_.with(search_.least(form), index, length);
      const std::optional<Workload> load = search_.measure(sizes);
      // A device's limit may have cut it short.
      const int64_t most = 5 * std::max<int64_t>(sizes.values[index], 1 << 15) / 2;
      if (load && CostCap{most, 16 * most}.allows(*load)) return plan_.add_telling(sizes, rows_);
    }
  }

  /// A launch has at most 65,535 groups, of up to 8 elements each.
  void add_long_axes(size_t family, size_t families) {
    const size_t turn = static_cast<size_t>(search_.request.op) + family;
    for (const size_t index : plan_.axes()) {
      const bool is_longest = is_extent(search_.kinds()[index]) && (index + turn) % families == 0;
      add_long_axis(index, is_longest ? 19 : 16, is_longest ? search_.plainest_form() : 0);
    }
  }

  /// Takes each operand past 2^bits bytes, unless the whole test would have `most` times that.
  void add_addresses(int bits, double most, bool of_any_shape) {
    const CostCap cap{.multiply_adds = 1 << 26,
                      .bytes = static_cast<int64_t>(std::ldexp(most, bits))};
    for (const size_t operand : plan_.data_operands()) {
      const auto bytes = [=](const Workload& load) { return load.operand_bytes[operand]; };
      const auto is_past = [&](const SizedCases::Case& own) {
        return bytes(own.load) > int64_t{1} << bits;
      };
      if (std::ranges::any_of(std::span(plan_.cases).subspan(first_case_), is_past)) continue;
      // The row in which this operand is widest, and the others narrowest.
      take_row_by([&](const Workload& load) { return load.bytes - 1000 * bytes(load); });
      for (int64_t form = 0; form < search_.forms(); ++form) {
        const auto sizes =
            search_.grow_until(search_.least(form), plan_.axes(), bytes, past_power(bits), cap);
        if (!sizes || (!of_any_shape && std::ranges::max(sizes->values) > 1 << 16)) continue;
        plan_.add(*sizes);
        break;
      }
    }
  }

  void add_together(const SizeSet& set, int64_t form, const CostCap& cap) {
    take_next_row();
    plan_.add_telling(search_.grow(search_.least(form), set, cap), rows_);
  }

  /// Real layers are largest as a plane of pixels, or as a matrix.
  [[nodiscard]] int64_t elements_for_pair(const SizeSet& pair, int64_t form) const {
    if (effort_ != Effort::Tiles) return form == 0 ? kPairOf256 : kPairOf128;
    if (search_.forms() == 1) return kPairOf512;
    const SizeKind first = search_.kinds()[pair[0]];
    if (first == SizeKind::Terms) return kPairOf512;
    const bool is_plane = pair[1] == pair[0] + (extents_[1] - extents_[0]) &&
                          search_.kinds()[pair[1]] == SizeKind::Columns;
    return form > 0 ? kPairOf128 : is_plane ? kPairOf512 : kPairOf256;
  }

  /// Every two and three extents are large together, and so is a window in all its directions.
  void add_tuples() {
    const bool tiles = effort_ == Effort::Tiles;
    for (unsigned members = 1; members < 1U << extents_.size(); ++members) {
      SizeSet set;
      for (size_t place = 0; place < extents_.size(); ++place) {
        if (((members >> place) & 1) != 0) set.push_back(extents_[place]);
      }
      if (set.size() == 3 && tiles)
        add_together(set, 0, {extents_.size() < 5 ? kTripleOf64 : kPairOf256, kTripleOf256});
      for (int64_t form = 0;
           set.size() == 2 && form < std::min<int64_t>(search_.forms(), tiles ? 3 : 2); ++form)
        add_together(set, form,
                     {elements_for_pair(set, form),
                      search_.forms() == 1 ? kTransformOf64 : kTripleOf256 / 4});
    }
    for (const SizeKind kind : {SizeKind::Kernel, SizeKind::Stride, SizeKind::Dilation}) {
      const SizeSet set = search_.sizes_where([=](SizeKind own) { return own == kind; });
      if (set.size() > 1) add_together(set, 0, {kPairOf256, 1 << 20});
    }
  }

  /// Each size at each power of two, plus `excess`. Sizes that are no extents also meet every other
  /// size.
  void add_ladder(int64_t excess) {
    const std::vector<SizeKind>& kinds = search_.kinds();
    std::list<Goal> goals;
    for (int bits = 12; bits > 0; --bits) {
      for (size_t index = 0; index < kinds.size(); ++index) {
        const int top = real_bits(kinds[index]);
        if (bits > top || bits < (is_extent(kinds[index]) ? 4 : 2 - excess)) continue;
        // An elementwise operator's axes are alike, and take turns.
        if (effort_ == Effort::Elementwise && bits > 7 &&
            index % 3 != static_cast<size_t>(bits % 3))
          continue;
        const bool is_past = bits == top && (excess > 0 || effort_ != Effort::Tiles);
        goals.push_back(
            {{index, is_past ? search_.past(index, bits) : (int64_t{1} << bits) + excess}});
      }
    }
    const auto moderate = [&](size_t index) {
      return is_extent(kinds[index]) ? 67 : 5 + 2 * static_cast<int64_t>(index % 3);
    };
    for (size_t a = 0; a < kinds.size() && excess > 0; ++a) {
      for (size_t b = 0; b < a; ++b) {
        if (!is_extent(kinds[a]) || !is_extent(kinds[b]))
          goals.push_back({{a, moderate(a)}, {b, moderate(b)}});
      }
    }
    pack(goals, 1 - excess);
  }

  /// Each test takes the first goal that is left, and all others that it then has room for.
  void pack(std::list<Goal> goals, int64_t form) {
    while (!goals.empty()) {
      take_next_row();
      CaseSizes sizes = search_.least(form);
      for (const auto& [index, value] : goals.front()) sizes = search_.with(sizes, index, value);
      goals.pop_front();
      // A Fourier transform of real size would take minutes on the oracle.
      const std::optional<Workload> first = search_.measure(sizes);
      if (!first || first->multiply_adds > kTripleOf256) continue;
      goals.remove_if([&](const Goal& goal) {
        CaseSizes joined = sizes;
        for (const auto& [index, value] : goal) {
          if (joined.values[index] != 0 && joined.values[index] != value) return false;
          joined.values[index] = value;
        }
        if (joined.values == sizes.values) return true;
        // Most goals are too large, which this tells without running the space.
        int64_t product = 1;
        for (const size_t index : plan_.axes())
          product *= std::max<int64_t>(joined.values[index], 1);
        const std::optional<Workload> load =
            product <= kPacked.multiply_adds ? search_.measure(joined) : std::nullopt;
        if (!load || !kPacked.allows(*load)) return false;
        sizes = joined;
        return true;
      });
      plan_.add_telling(sizes, rows_);
    }
  }

  SizedCases& plan_;
  SizeSearch& search_;
  Effort effort_;
  SizeSet extents_;
  TypeRows rows_;
  /// The first case of the family at hand.
  size_t first_case_ = 0;
  size_t turn_ = 0;
  size_t row_turn_ = 0;
};

}  // namespace

void add_large_cases(SizedCases& plan, const TypeRows& rows, bool is_exhaustive) {
  const Effort effort = effort_for(plan.entry().family);
  if (effort == Effort::None) return;
  LargeCases cases(plan, effort);
  const std::vector<TypeRows> families = type_families(rows);
  if (effort == Effort::PassesThrough) {
    for (const TypeRows& family : families) cases.add_for_row(family.front());
    return;
  }
  TypeRows main_rows;
  for (size_t number = 0; number < families.size(); ++number) {
    cases.add_for_family(families[number], number, families.size());
    main_rows.insert(main_rows.end(), families[number].begin(), families[number].end());
  }
  for (const TypeRow* row : rows) cases.add_for_row(row);

  // A test past 2^24 bytes takes 1 or 2% of the default suite's room. So there a few operators
  // stand for their families, and of the convolutions that few networks have only one operand gets
  // so far.
  constexpr std::array kStandIns{Op::Add,       Op::ReduceMax, Op::Concat, Op::Slice,
                                 Op::Transpose, Op::Gather,    Op::Rescale};
  const Op op = plan.entry().op;
  if (effort == Effort::Tiles && op != Op::Conv3d && op != Op::TransposeConv2d) {
    cases.add_largest_of_each(main_rows, 2.5);
  } else if (effort == Effort::Tiles || std::ranges::count(kStandIns, op) > 0) {
    cases.add_largest(main_rows);
  }
  if (is_exhaustive) cases.add_largest_of_each(main_rows, 10);
}

}  // namespace tosavec
