#pragma once

#include <functional>
#include <optional>

#include "tosavec/core/operators/table.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/generator/draft/case_name.h"
#include "tosavec/generator/draft/choices.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// What a case is drawn for, beyond its operator's ordinary space.
enum class Emphasis : uint8_t {
  None,
  Small,          ///< few elements, and no extras: the base of a test that is not valid
  Large,          ///< sizes as real layers have them, and no extras
  Sweep,          ///< every value of a narrow type
  DotProductSet,  ///< one of the specification's data sets
  Splat,          ///< one operand is a constant with all elements equal
  SharedOperand,  ///< one tensor is both operands
  LargestSum,     ///< a long sum, each term as large as can be
  Sparse,         ///< weights or activations as hardware compresses or skips them
  RareValues,     ///< values that random data would hardly ever hold
  Cropping,       ///< a transposed convolution's output padding, in each residue of its stride
};

enum class DataKind : uint8_t { Ordinary, Extremes, Sweep, Rare, DotProductSet };

/// What a size of a case counts. The extents come first: they are the lengths of axes.
enum class SizeKind : uint8_t {
  Rows,
  Columns,
  Channels,
  Terms,  ///< channels that are summed
  Count,  ///< batches, copies or operands
  Kernel,
  Stride,
  Dilation,
  Padding,
};

constexpr bool is_extent(SizeKind kind) { return kind <= SizeKind::Terms; }

struct CaseSizes {
  /// In the order of the space's calls of Draft::size(). One that is 0 or missing stays least.
  Ints values;
  /// Which of the space's forms takes them, such as a 3x3 or a 1x1 convolution.
  int64_t form = 0;
};

struct CaseRequest {
  Op op;
  Version version;
  Level level = kLevel8K;
  CaseKind kind = CaseKind::Positive;
  std::string rule;
  Emphasis emphasis = Emphasis::None;
  /// Which data set, which operand is the splat, which Sparsity, or with 1 the negative peak.
  int variant = 0;
  /// Chosen like any other decision if null.
  const TypeRow* row = nullptr;
  /// The shape of the first operand, where the operator takes any of that rank.
  std::optional<Shape> shape{};
  /// Set for one operator of a longer chain, to its kind of data. It takes `shape` even if that
  /// makes it illegal, keeps its other sizes small, and has its operands from their usual sources.
  std::optional<DataKind> link_data{};
  /// Sizes that are given, in place of drawn ones.
  std::optional<CaseSizes> sizes{};
  /// A bit for each input, by position, that the device needs as a constant.
  unsigned constant_inputs = 0;
};

/// A test case under construction. An operator's "space" is the function that fills one in.
///
/// The same function draws a case and rebuilds one from its name. When drawing, decisions come from
/// Choices, and what passes through the named_* calls makes up the name. When a name is given,
/// those calls return what the name says instead. Data is made last, from the seed and the name.
class Draft {
 public:
  Draft(CaseRequest request, Choices& choices);
  /// Throws Error if the name fits no type row.
  Draft(const CaseName& name, const Version& version, const Level& level);
  Draft(const Draft&) = delete;

  // What is being drawn.
  [[nodiscard]] Op op() const { return request_.op; }
  [[nodiscard]] Release release() const { return request_.version.release(); }
  [[nodiscard]] bool wants(Emphasis emphasis) const { return request_.emphasis == emphasis; }
  [[nodiscard]] const Level& level() const { return request_.level; }
  [[nodiscard]] int variant() const { return request_.variant; }
  [[nodiscard]] const TypeRow& row() const { return *request_.row; }
  [[nodiscard]] DType type(size_t column = 0) const { return row().types[column]; }
  [[nodiscard]] DType input_type(size_t position) const;
  [[nodiscard]] DType output_type() const;
  /// The operator, or the one of which it is another form.
  [[nodiscard]] Op plain_op() const { return info(op()).plain_form.value_or(op()); }
  /// Whether scales are operands of their own.
  [[nodiscard]] bool has_scales() const;
  /// What the last axis must be a multiple of: 1, or the size of a block.
  [[nodiscard]] int64_t block_size() const;
  /// Nothing, unless the case tests the LEVEL_CHECK `rule`. Then the level's limit, or for a case
  /// that must break the rule one more.
  std::optional<int64_t> limit(std::string_view rule, int64_t Level::*field);
  [[nodiscard]] bool reached_limit() const { return reached_limit_; }

  // Decisions. The first option is the default.
  int64_t pick(std::string_view label, const Ints& options);
  /// As pick(), but a fuzzer may also take any number between the options.
  int64_t around(std::string_view label, const Ints& options);
  bool flip(std::string_view label) { return pick(label, {0, 1}) != 0; }
  /// The length of the innermost loop: around the widths of vectors.
  int64_t vector_size(std::string_view label, int64_t usual = 5);
  /// The length of the last axis: vector_size(), or whole blocks.
  int64_t last_size(std::string_view label);
  /// A shape of any rank from `least_rank` on, with dimensions of 1 in every position.
  Shape any_shape(int64_t least_rank);

  // Given sizes. A space asks for the same ones in each of its forms, and so describes them.
  [[nodiscard]] bool has_sizes() const { return request_.sizes.has_value(); }
  /// The next of the given sizes, or `least` if that is left open.
  int64_t size(SizeKind kind, int64_t least = 1);
  /// The same for a last axis, which holds whole blocks.
  int64_t last_size(SizeKind kind, int64_t least = 1);
  /// Which of `count` forms is wanted.
  int64_t form(int64_t count);
  struct Size {
    SizeKind kind;
    int64_t value;
  };
  [[nodiscard]] const std::vector<Size>& sizes() const { return sizes_; }
  [[nodiscard]] int64_t form_count() const { return form_count_; }

  // The name. Each returns its argument, or what the given name says in its place.
  Shape named_shape(const Shape& shape);
  std::string named_variant(const std::string& variant);
  /// As "st11". An x separates the numbers, as in "st1x10", if one has two digits or `separate` is
  /// set. The word is left out if the numbers equal `usual`.
  Ints named(std::string_view key, const Ints& values, const std::optional<Ints>& usual = {},
             bool separate = false);
  int64_t named_number(std::string_view key, int64_t value, std::optional<int64_t> usual = {});
  /// As "modeP": chooses an index into `words`. An empty word is left out.
  size_t named_word(std::string_view key, const std::vector<std::string>& words,
                    std::optional<size_t> index = {});
  void name_type(std::string_view key, DType named_type);
  /// Chooses and names the kind of data. A floating-point type's extremes are its special values.
  DataKind named_data();
  /// The usual fill for the kind of data that was chosen.
  [[nodiscard]] Fill data() const;
  void choose_nan_mode();

  // The graph.
  Attributes attrs;
  Graph graph;
  [[nodiscard]] Block& block() { return graph.main(); }

  [[nodiscard]] Tensor& tensor(ValueId id) { return block().values[id].data; }

  enum class Source : uint8_t { Input, Constant, Splat };
  ValueId operand(DType operand_type, const Shape& shape, Fill fill, Source usual = Source::Input);
  /// A compile-time constant; a graph input if the case uses the DYNAMIC extension.
  ValueId parameter(DType parameter_type, const Shape& shape, Fill fill);
  ValueId zero_point(std::string_view key, DType of_type, bool as_unsigned = false);
  /// The scales that go with an operand.
  ValueId scales_of(ValueId values, Fill fill, Source usual = Source::Input);
  ValueId shape_constant(const Ints& values);
  /// An INT32 on which a shape depends.
  ValueId count_constant(int64_t value);
  /// Adds the operator under test, with `attrs`. Its output shape is inferred.
  void apply(const ValueIds& inputs);
  /// The same for an operator whose outputs the space has made.
  void apply(const ValueIds& inputs, const ValueIds& outputs);
  /// Gives an operand other data.
  void refill(ValueId id, Fill fill);
  /// `step` will run once the operands have their data.
  void then(std::function<void(Random&)> step) { steps_.push_back(std::move(step)); }
  /// The operator under test.
  [[nodiscard]] Operator& subject() { return block().operators[subject_]; }
  [[nodiscard]] size_t subject_index() const { return subject_; }

  // The result.
  [[nodiscard]] const CaseName& name() const { return name_; }
  /// Throws Error if the given name has words that the space did not take.
  void check_all_words_taken() const;
  /// Fills the operands from `random`. The data of the inputs is left in the graph.
  TestCase make(Random& random);

 private:
  /// Whether it may choose where its operands come from, and what follows it.
  [[nodiscard]] bool varies_wiring() const {
    return wants(Emphasis::None) && request_.kind == CaseKind::Positive && !request_.link_data;
  }
  std::optional<std::string> take_word(const std::function<bool(const std::string&)>& fits);
  ValueId add_operand(DType operand_type, const Shape& shape, Fill fill, Source source);
  void add_chain(int64_t length);

  CaseRequest request_;
  Choices defaults_;
  Choices& choices_;
  std::optional<CaseName> given_;
  CaseName name_;
  DataKind data_ = DataKind::Ordinary;
  std::vector<std::pair<ValueId, Fill>> fills_;
  std::vector<std::function<void(Random&)>> steps_;
  size_t subject_ = 0;
  size_t data_operands_ = 0;
  std::optional<bool> dynamic_;
  bool reached_limit_ = false;
  std::vector<Size> sizes_;
  int64_t form_count_ = 1;
};

/// The type rows from which an operator's cases are drawn. An operator without types gets rows for
/// the tensors that pass through it.
std::vector<const TypeRow*> case_rows(Op op, Release release);
/// An operand's type in one of those rows.
DType case_type(const Operand& operand, const TypeRow& row);

/// True for the operators that take or give block scales as operands of their own.
bool has_scale_operand(const OperatorInfo& entry);

}  // namespace tosavec
