#include "tosavec/generator/models/models.h"

#include <algorithm>
#include <charconv>

#include "tosavec/core/error.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/draft/case_name.h"
#include "tosavec/generator/draft/value_names.h"
#include "tosavec/generator/models/near_misses.h"
#include "tosavec/generator/models/spellings.h"

namespace tosavec::models {
namespace {

constexpr std::array<std::string_view, 7> kMissWords{"axis",    "constant", "near", "sibling",
                                                     "swapped", "other",    "read"};
constexpr std::array kModelTypes{DType::Fp32, DType::Fp16, DType::Bf16};
constexpr int64_t kMostElements = 1 << 24;

const Spelling* find_spelling(std::string_view name) {
  const auto found = std::ranges::find(all_spellings(), name, &Spelling::name);
  return found != all_spellings().end() ? &*found : nullptr;
}

}  // namespace

std::string ModelName::folder() const {
  return "graphs/model/" + spelling.substr(0, spelling.find('-'));
}

std::string to_string(const ModelName& name) {
  const std::string miss =
      name.miss
          ? fmt::format("_{}{}", kMissWords[static_cast<size_t>(name.miss->kind)], name.miss->place)
          : "";
  return fmt::format("model_{}_{}_{}{}", name.spelling, info(name.type).short_name,
                     join(name.shape, "x"), miss);
}

std::optional<ModelName> parse_model_name(const std::string& text) {
  if (!text.starts_with("model_")) return std::nullopt;
  const std::vector<std::string> words = split(text, '_');
  if (words.size() < 4 || find_spelling(words[1]) == nullptr) return std::nullopt;
  ModelName name{words[1], find_dtype(words[2]).value_or(DType::Unknown),
                 parse_numbers(words[3], 1).value_or(Ints())};
  for (size_t kind = 0; words.size() > 4 && kind < kMissWords.size(); ++kind) {
    if (!words[4].starts_with(kMissWords[kind])) continue;
    name.miss = {static_cast<Miss::Kind>(kind), 0};
    std::from_chars(words[4].data() + kMissWords[kind].size(), words[4].data() + words[4].size(),
                    name.miss->place);
  }
  const bool has_shape = name.shape.size() == 3 && std::ranges::min(name.shape) > 0 &&
                         element_count(name.shape) <= kMostElements;
  if (!has_shape || std::ranges::count(kModelTypes, name.type) == 0 || to_string(name) != text)
    return std::nullopt;
  return name;
}

std::optional<Graph> make_model(const ModelName& name, const Version& version, uint64_t seed,
                                Random& data) {
  const Spelling& spelling = *find_spelling(name.spelling);
  if (version.release() < kRelease1 ||
      (name.spelling.ends_with("-wide") && name.type == DType::Fp32))
    return std::nullopt;
  ModelBuilder model(version, name.type, Random(seed, name.spelling), data);
  const ValueId result = spelling.build(model, name.shape);
  Graph graph = std::move(model).finish(result);
  if (name.miss && !apply_miss(graph, *name.miss, data)) return std::nullopt;
  name_values(graph.main());
  return validate(graph, {kLevelNone}).valid() ? std::optional(std::move(graph)) : std::nullopt;
}

std::vector<ModelName> model_names(Op op) {
  // Where the batch size is hidden, the first three are one program.
  const std::vector<Shape> awkward{{1, 5, 38}, {3, 5, 38}, {8, 5, 38}, {2, 1, 130}, {2, 33, 2}};
  // With axes of one size, a pattern along another axis is as legal.
  const Shape even{2, 6, 6};
  std::vector<ModelName> names;
  for (const Spelling& spelling : all_spellings()) {
    if (spelling.op != op) continue;
    for (const DType type : kModelTypes) {
      ModelName name{std::string(spelling.name), type, even};
      Random data(0);
      const std::optional<Graph> exact = make_model(name, {}, 0, data);
      if (!exact) continue;
      for (const std::vector<Shape>& shapes :
           {std::vector<Shape>{even}, awkward, spelling.real_shapes}) {
        for (const Shape& shape : shapes) names.push_back({name.spelling, type, shape});
      }
      for (size_t kind = 0; kind < kMissWords.size(); ++kind) {
        for (int64_t place = 0; place < operator_count(*exact); ++place) {
          name.miss = {static_cast<Miss::Kind>(kind), static_cast<size_t>(place)};
          names.push_back(name);
        }
      }
    }
  }
  return names;
}

std::optional<Graph> draw_model(const Version& version, Random& random) {
  constexpr int kDraws = 8;
  const int64_t channels = 2 * random.between(1, 20);
  ModelName name{
      std::string(random.among(all_spellings()).name),
      random.among(kModelTypes),
      {random.between(1, 3), random.one_in(2) ? channels : random.between(1, 17), channels}};
  for (int draw = random.one_in(4) ? kDraws : 0; draw < kDraws; ++draw) {
    name.miss = {static_cast<Miss::Kind>(random.index(kMissWords.size())), random.index(12)};
    if (std::optional<Graph> graph = make_model(name, version, random.next(), random)) return graph;
  }
  name.miss.reset();
  return make_model(name, version, random.next(), random);
}

}  // namespace tosavec::models
