// The half of Draft that makes decisions and keeps the name.

#include <algorithm>
#include <set>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/generator/data/rare_values.h"
#include "tosavec/generator/draft/draft.h"

namespace tosavec {
namespace {

/// The first type, the weights', and those that only some rows have.
std::string types_word(Op op, const TypeRow& row) {
  const OperatorInfo& entry = info(op);
  std::string word(info(row.types[0]).short_name);
  const auto add = [&](DType type) { word += "x" + std::string(info(type).short_name); };
  if (entry.has_input(Operand::Role::Weight))
    add(row.type_of(entry.inputs[entry.position_of(Operand::Role::Weight)]));
  std::set<int> optional_columns;
  for (const auto* operands : {&entry.inputs, &entry.outputs}) {
    for (const Operand& operand : *operands) optional_columns.insert(operand.optional_column);
  }
  for (const int column : optional_columns) {
    if (column >= 0 && column < std::ssize(row.types)) add(row.types[column]);
  }
  return word;
}

/// The type in a word such as "acci32" or "outf16".
std::optional<DType> type_in_word(const std::string& word) {
  if (!word.starts_with("acc") && !word.starts_with("out")) return std::nullopt;
  return find_dtype(word.substr(3));
}

bool fits(const CaseName& name, const TypeRow& row) {
  const OperatorInfo& entry = info(name.op);
  const int output_column = entry.outputs.empty() ? 0 : std::max(entry.outputs[0].column, 0);
  const auto agrees = [&](const std::string& word) {
    const std::optional<DType> type = type_in_word(word);
    const bool is_accumulator = word.starts_with("acc") && entry.accumulator_column >= 0;
    return !type || *type == row.types[is_accumulator ? entry.accumulator_column : output_column];
  };
  const std::string own = types_word(name.op, row);
  // Upstream names MATMUL's type once for each operand.
  const bool is_doubled = name.types == own + "x" + own && row.types[0] != DType::Int64;
  return (name.types == own || is_doubled) && std::ranges::all_of(name.words, agrees);
}

CaseRequest request_for(const CaseName& name, const Version& version, const Level& level) {
  for (const TypeRow* row : case_rows(name.op, version.release())) {
    if (fits(name, *row))
      return {.op = name.op,
              .version = version,
              .level = level,
              .kind = name.kind,
              .rule = name.rule,
              .row = row};
  }
  throw Error("TOSA {} has no {} of these types", to_string(version), info(name.op).name);
}

}  // namespace

std::vector<const TypeRow*> case_rows(Op op, Release release) {
  // For the tensors that pass through an operator without types.
  static const std::vector<TypeRow> passing{{{DType::Int32}, feature::kProfiles},
                                            {{DType::Fp32}, feature::kFp},
                                            {{DType::Int8}, feature::kInt}};
  const OperatorInfo& entry = info(op);
  std::vector<const TypeRow*> rows;
  for (const TypeRow& row : entry.rows.front().types.empty() ? passing : entry.rows) {
    if (entry.releases.contain(release) && row.exists_in(release)) rows.push_back(&row);
  }
  return rows;
}

DType case_type(const Operand& operand, const TypeRow& row) {
  const DType type = row.type_of(operand);
  return type != DType::Unknown ? type : row.types[0];
}

bool has_scale_operand(const OperatorInfo& entry) {
  return entry.has_input(Operand::Role::Scale) || entry.op == Op::CastToBlockScaled;
}

Draft::Draft(CaseRequest request, Choices& choices)
    : graph{request.version},
      request_(std::move(request)),
      choices_(choices),
      name_{op(), "", request_.kind, request_.rule} {
  if (request_.row == nullptr) {
    const std::vector<const TypeRow*> rows = case_rows(op(), release());
    request_.row = rows[choices_.choose("row", rows.size())];
  }
  name_.types = types_word(op(), row());
}

Draft::Draft(const CaseName& name, const Version& version, const Level& level)
    : Draft(request_for(name, version, level), defaults_) {
  given_ = name;
}

DType Draft::input_type(size_t position) const {
  return case_type(info(op()).input(position), row());
}

DType Draft::output_type() const {
  const std::vector<Operand>& outputs = info(op()).outputs;
  return outputs.empty() ? DType::Unknown : case_type(outputs[0], row());
}

bool Draft::has_scales() const {
  return has_scale_operand(info(op())) && row().has(info(op()).inputs.back());
}

int64_t Draft::block_size() const {
  // Arm's files cannot hold a row of FP4 or FP6 that ends within a byte.
  const auto comes_in_blocks = [](DType own) { return is_microscaling(own); };
  return has_scales() || std::ranges::any_of(row().types, comes_in_blocks) ? kBlockSize : 1;
}

std::optional<int64_t> Draft::limit(std::string_view rule, int64_t Level::*field) {
  if (given_ || request_.rule != rule) return std::nullopt;
  reached_limit_ = true;
  return request_.level.*field + (request_.kind == CaseKind::Level ? 0 : 1);
}

int64_t Draft::pick(std::string_view label, const Ints& options) {
  return options.size() == 1 ? options[0] : options[choices_.choose(label, options.size())];
}

int64_t Draft::around(std::string_view label, const Ints& options) {
  return options.size() == 1 ? options[0] : choices_.number(label, options);
}

int64_t Draft::vector_size(std::string_view label, int64_t usual) {
  if (request_.link_data) return around(label, {4, 1, 2, 3});
  if (wants(Emphasis::Small)) return around(label, {usual, 2, 3});
  return around(label, {usual, 1, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129});
}

int64_t Draft::last_size(std::string_view label) {
  if (block_size() == 1) return vector_size(label);

  const bool is_small = request_.link_data || !wants(Emphasis::None);
  return kBlockSize * around("blocks", is_small ? Ints{2, 1} : Ints{2, 1, 3, 5});
}

int64_t Draft::size(SizeKind kind, int64_t least) {
  const Ints& given = request_.sizes.value().values;
  const size_t index = sizes_.size();
  sizes_.push_back({kind, index < given.size() && given[index] > 0 ? given[index] : least});
  return sizes_.back().value;
}

int64_t Draft::last_size(SizeKind kind, int64_t least) {
  const int64_t blocks = (size(kind, least) + block_size() - 1) / block_size();
  return sizes_.back().value = blocks * block_size();
}

int64_t Draft::form(int64_t count) {
  form_count_ = count;
  return request_.sizes ? request_.sizes->form % count : 0;
}

Shape Draft::any_shape(int64_t least_rank) {
  if (has_sizes()) {
    Shape shape{size(SizeKind::Count), size(SizeKind::Rows), size(SizeKind::Columns),
                last_size(SizeKind::Channels)};
    // A device of a lower rank has the outer axes joined.
    for (; std::ssize(shape) > request_.level.max_rank; shape.erase(shape.begin()))
      shape[1] *= shape[0];
    return shape;
  }
  if (wants(Emphasis::RareValues)) {
    // Room for every pair of bytes, or for every exponent of FP32 with its leading bits.
    const bool takes_one = info(op()).inputs.size() == 1;
    const bool takes_bytes = info(type()).bits == 8 && op() != Op::Rescale;
    return {takes_one && is_float(type()) ? 512 : takes_bytes ? 256 : 40, 256};
  }
  const bool has_blocks = block_size() > 1;
  if (has_blocks) least_rank = 1;
  if (request_.shape && std::ssize(*request_.shape) >= least_rank &&
      (!has_blocks || has_whole_blocks(*request_.shape)))
    return *request_.shape;
  if (wants(Emphasis::Sweep)) return {info(type()).bits <= 8 && !has_blocks ? 1 : 256, 256};
  if (const std::optional<int64_t> rank = limit(rule::kMaxRank, &Level::max_rank)) {
    Shape shape(*rank, 1);
    // Up to seven dimensions of 2, evenly spread.
    const int64_t twos = std::min<int64_t>(*rank, 7);
    for (int64_t i = 0; i < twos; ++i) shape[i * *rank / twos] = 2;
    if (has_blocks) shape.back() = kBlockSize;
    return shape;
  }
  Ints ranks = wants(Emphasis::Small) ? Ints{2, 1, 3} : Ints{2, 1, 3, 4, 5, 6};
  if (least_rank == 0) ranks.push_back(0);
  Shape shape(pick("rank", ranks), 2);
  if (shape.empty()) return shape;
  // A few dimensions are 3, so that a mix-up of axes shows.
  if (shape.size() % 2 == 1) shape[0] = 3;
  if (shape.size() > 2) shape[2] = 3;
  shape.back() = last_size("inner");
  const int64_t unit = wants(Emphasis::None) ? pick("unit axis", {-1, 0, 1, 2, 3, 4}) : -1;
  if (unit >= 0 && unit + 1 < std::ssize(shape)) shape[unit] = 1;
  return shape;
}

Shape Draft::named_shape(const Shape& shape) {
  const Ranks ranks =
      info(op()).inputs.empty() ? Ranks{} : info(op()).inputs[0].ranks_in(release());
  name_.shape = given_ ? given_->shape : shape;
  if (request_.link_data) name_.shape = request_.shape.value_or(shape);
  if (std::ssize(name_.shape) < ranks.min ||
      (ranks.max != kAnyRank && std::ssize(name_.shape) > ranks.max)) {
    throw Error("{} takes no input of rank {}", info(op()).name, name_.shape.size());
  }
  return name_.shape;
}

std::string Draft::named_variant(const std::string& variant) {
  name_.variant = given_ ? given_->variant : variant;
  return name_.variant;
}

std::optional<std::string> Draft::take_word(const std::function<bool(const std::string&)>& fits) {
  if (!given_) return std::nullopt;
  const auto found = std::ranges::find_if(given_->words, fits);
  if (found == given_->words.end()) return std::nullopt;
  std::string word = *found;
  given_->words.erase(found);
  return word;
}

Ints Draft::named(std::string_view key, const Ints& values, const std::optional<Ints>& usual,
                  bool separate) {
  Ints result = given_ && usual ? *usual : values;
  const auto has_key = [&](const std::string& word) {
    return word.starts_with(key) && word.find_first_of("-0123456789") == key.size();
  };
  if (const std::optional<std::string> word = take_word(has_key)) {
    const std::optional<Ints> parsed =
        parse_numbers(word->substr(key.size()), separate ? 1 : values.size());
    if (!parsed || (!separate && parsed->size() != values.size()))
      throw Error("'{}' should hold {} numbers", *word, values.size());
    result = *parsed;
  }
  if (result == usual || result.empty()) return result;
  separate |= std::ranges::any_of(result, [](int64_t value) { return std::abs(value) > 9; });
  name_.words.push_back(std::string(key) + join(result, separate ? "x" : ""));
  return result;
}

int64_t Draft::named_number(std::string_view key, int64_t value, std::optional<int64_t> usual) {
  return named(key, {value}, usual ? std::optional(Ints{*usual}) : std::nullopt)[0];
}

size_t Draft::named_word(std::string_view key, const std::vector<std::string>& words,
                         std::optional<size_t> index) {
  size_t chosen = index ? *index : choices_.choose(key, words.size());
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i].empty()) continue;
    const std::string wanted = std::string(key) + words[i];
    if (take_word([&](const std::string& word) { return word == wanted; })) chosen = i;
  }
  if (!words[chosen].empty()) name_.words.push_back(std::string(key) + words[chosen]);
  return chosen;
}

void Draft::name_type(std::string_view key, DType named_type) {
  named_word(key, {std::string(info(named_type).short_name)}, 0);
}

DataKind Draft::named_data() {
  // One word for each DataKind in its order, and from the last kind on one for each data set.
  constexpr auto kFirstSet = static_cast<size_t>(DataKind::DotProductSet);
  std::vector<std::string> words{"", is_float(type()) ? "fs" : "is", "full", "rare"};
  if (oracle::accuracy_of(op(), {}, output_type()) == oracle::Accuracy::DotProduct)
    words.insert(words.end(), {"s0", "s1", "s2", "s3", "s4", "s5"});

  DataKind drawn = DataKind::Ordinary;
  if (wants(Emphasis::None) && flip("data")) drawn = DataKind::Extremes;
  if (wants(Emphasis::Sweep)) drawn = DataKind::Sweep;
  if (wants(Emphasis::RareValues)) drawn = DataKind::Rare;
  drawn = request_.link_data.value_or(drawn);
  const size_t usual =
      wants(Emphasis::DotProductSet) ? kFirstSet + request_.variant : static_cast<size_t>(drawn);
  const size_t index = named_word("", words, usual);
  data_ = static_cast<DataKind>(std::min(index, kFirstSet));
  if (data_ == DataKind::DotProductSet) request_.variant = static_cast<int>(index - kFirstSet);
  return data_;
}

Fill Draft::data() const {
  if (data_ == DataKind::Sweep) return fill::sweep();
  if (data_ == DataKind::Rare) return fill::rare_values();
  return data_ == DataKind::Extremes ? fill::extremes() : fill::ordinary();
}

void Draft::choose_nan_mode() {
  if (is_float(type()) && release() >= kRelease1 && named_word("mode", {"P", "I"}) == 1)
    attrs.nan_mode = NanMode::Ignore;
}

void Draft::check_all_words_taken() const {
  if (!given_) return;
  for (const std::string& word : given_->words) {
    // Upstream numbers its random draws with `perm`, and repeats some of the types and the rank.
    const bool redundant =
        word.starts_with("perm") || word.starts_with("rank") || type_in_word(word);
    if (!redundant)
      throw Error("{} in TOSA {} has no parameter '{}'", info(op()).name,
                  to_string(request_.version), word);
  }
}

}  // namespace tosavec
