#include "tosavec/testcase/test_reader.h"

#include <algorithm>

#include "tosavec/core/formats/description.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/text.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/testcase/compliance.h"
#include "tosavec/testcase/test_files.h"

namespace tosavec {
namespace {

Json member(const Json& object, const std::string& key) {
  return get_or<Json>(object, key.c_str(), Json::object());
}

/// What a name such as add_ERRORIF_RankMismatch_3_i32 promises.
Verdict verdict_in_name(const std::string& name) {
  for (const auto& [marker, kind] : {std::pair{std::string("_ERRORIF_"), Verdict::Kind::Error},
                                     {"_UNPREDICTABLE_", Verdict::Kind::Unpredictable}}) {
    if (const size_t at = name.find(marker); at != std::string::npos) {
      const size_t start = at + marker.size();
      return {kind, name.substr(start, name.find('_', start) - start)};
    }
  }
  return {};
}

class Reader {
 public:
  Reader(const TestLocation& location, const ReadOptions& options)
      : location_(location), options_(options), folder_(location.file.parent_path()) {}

  StoredTest read() && {
    test_.name = location_.name;
    test_.expected = verdict_in_name(location_.name);
    if (test_.expected.valid())
      test_.expected = verdict_in_name(
          std::filesystem::absolute(folder_ / "x").parent_path().filename().string());
    Path graph_file = location_.file;
    if (is_description(location_.file)) graph_file = read_description();
    test_.graph_stem = graph_file.stem().string();
    test_.is_mlir = is_mlir(graph_file);
    test_.function = location_.function;
    test_.is_only_function = !location_.functions_file;
    test_.graph = location_.functions_file
                      ? location_.functions_file->read(location_.function, options_.version)
                      : read_graph(graph_file, options_.version);
    test_.notes = test_.graph.warnings;
    with_place(location_.file.string(), [&] {
      complete_constants();
      name_outputs();
    });

    read_inputs();
    read_expected_outputs();
    if (!test_.invented.empty()) {
      test_.notes.push_back(fmt::format("made up the missing data of {} (--seed {})",
                                        join(test_.invented, ", "), options_.seed));
    }
    return std::move(test_);
  }

 private:
  Path read_description() {
    const std::string text = read_file(location_.file);
    return with_place(location_.file.string(), [&] {
      description_ = parse_description(text);
      const Json meta = member(description_.rest, "meta");
      data_descriptions_ = member(member(meta, "data_gen"), "tensors");
      const Json compliance = member(member(meta, "compliance"), "tensors");
      if (!compliance.empty()) test_.bounds = read_compliance(compliance.front());
      const auto tagged = [&](std::string_view tag) {
        return std::ranges::count(description_.tag, tag) > 0;
      };
      const Verdict::Kind kind = tagged(kUnpredictableTag)       ? Verdict::Kind::Unpredictable
                                 : description_.expected_failure ? Verdict::Kind::Error
                                                                 : Verdict::Kind::Valid;
      if (kind != test_.expected.kind) test_.expected = {kind};
      if (tagged(kLevelNoneTag)) test_.level = kLevelNone;
      const Path named = folder_ / description_.tosa_file;
      return location_.graph.empty() ? find_graph_file(named) : location_.graph;
    });
  }

  [[nodiscard]] Block& block() { return test_.graph.main(); }

  /// The value's place among `ids`.
  size_t place_of(const std::string& name, const ValueIds& ids, const char* what) {
    const auto found =
        std::ranges::find(ids, name, [&](ValueId id) { return block().values[id].name; });
    if (found == ids.end() && test_.expected.valid()) {
      throw Error("{0}: the graph has no {1} '{2}'; its {1}s are {3}", location_.file.string(),
                  what, name, list_values(block(), ids));
    }
    return found - ids.begin();
  }

  Tensor make_data(ValueId id) {
    const std::string& name = block().values[id].name;
    const Value& value = block().values[id];
    if (options_.make_data == nullptr) throw Error("tensor '{}' has no data", name);
    const int64_t bytes = info(value.type).bytes;
    if (element_count(value.shape) > (limits().made_up_bytes - made_up_bytes_) / bytes) {
      throw Error(
          "tensor '{}' of {} has no data, and making it up would pass the limit of {} bytes "
          "(--max-made-up-bytes)",
          name, describe(value.type, value.shape), limits().made_up_bytes);
    }
    made_up_bytes_ += element_count(value.shape) * bytes;
    DescribedData made{{}, false};
    if (data_descriptions_.contains(name)) {
      made = with_place("meta.data_gen of '" + name + "'", [&] {
        return options_.make_data(test_.graph, id, &data_descriptions_[name], options_.seed);
      });
    } else {
      made = options_.make_data(test_.graph, id, nullptr, options_.seed);
    }
    if (!made.exact) test_.invented.push_back(name);
    return made.data;
  }

  /// A suite with lazy data leaves its constants to meta.data_gen too.
  void complete_constants() {
    const std::vector<bool> constants = find_constants(block());
    for (ValueId id = 0; id < constants.size(); ++id) {
      Value& value = block().values[id];
      if (constants[id] && !value.data && data_descriptions_.contains(value.name))
        value.data = make_data(id);
    }
  }

  void name_outputs() {
    for (const ValueId id : block().outputs)
      test_.output_files.push_back(file_stem_for(block().values[id].name) + ".npy");
    for (size_t i = 0; i < description_.variable_name.size(); ++i) {
      test_.variable_files.emplace_back(description_.variable_name[i],
                                        description_.variable_file[i]);
    }
  }

  void read_inputs() {
    test_.inputs = take_inputs(test_.graph);
    const std::vector<Path> given =
        with_place(location_.file.string(), [&] { return match_inputs(block(), options_.inputs); });
    if (has_unknown_sizes(test_.graph) || !options_.sizes.shapes.empty()) resolve_sizes(given);
    // A graph that is refused before it runs needs no inputs, and may declare ones too large to
    // have.
    const Level& level = test_.expected.valid() ? kLevelNone : test_.level.value_or(kLevel8K);
    const bool runs = validate(test_.graph, {level}).valid();
    read_stored_inputs(given, runs);
    if (!runs) return;
    read_given_inputs(given);
    for (size_t i = 0; i < test_.inputs.size(); ++i) {
      if (!test_.inputs[i])
        test_.inputs[i] =
            with_place(location_.file.string(), [&] { return make_data(block().inputs[i]); });
    }
  }

  void resolve_sizes(std::vector<Path> files) {
    for (size_t i = 0; i < description_.ifm_name.size(); ++i) {
      const size_t place = place_of(description_.ifm_name[i], block().inputs, "input");
      if (place < files.size() && files[place].empty())
        files[place] = find_tensor_file(folder_ / description_.ifm_file[i]).value_or(Path());
    }
    std::vector<std::optional<Shape>> shapes(files.size());
    for (size_t i = 0; i < files.size(); ++i) {
      if (files[i].empty() || !has_unknown_size(block().values[block().inputs[i]])) continue;
      // A raw file does not say its shape.
      if (!is_raw(tensor_format_of(files[i])))
        shapes[i] = shape_in_file(files[i], block().values[block().inputs[i]]);
    }
    SizedGraph sized = with_place(location_.file.string(), [&] {
      return size_inputs(test_.graph, shapes, options_.sizes, test_.expected.valid());
    });
    test_.graph = std::move(sized.graph);
    if (!sized.note.empty()) test_.notes.push_back(sized.note);
  }

  void read_given_inputs(const std::vector<Path>& given) {
    if (options_.inputs.empty()) return;
    for (size_t i = 0; i < given.size(); ++i) {
      if (!given[i].empty()) test_.inputs[i] = read_value(given[i], test_.graph, block().inputs[i]);
    }
    // The graph itself is legal, so these told of the data that has just been replaced.
    test_.expected = {};
    test_.bounds.data_set.reset();
  }

  void read_stored_inputs(const std::vector<Path>& given, bool must_fit) {
    for (size_t i = 0; i < description_.ifm_name.size(); ++i) {
      const size_t place = place_of(description_.ifm_name[i], block().inputs, "input");
      const std::optional<Path> file = find_tensor_file(folder_ / description_.ifm_file[i]);
      if (place == test_.inputs.size() || !file || !given[place].empty()) continue;
      // A file that is broken is an error even where it need not fit.
      if (!must_fit && !is_raw(tensor_format_of(*file))) read_tensor(*file);
      try {
        test_.inputs[place] = read_value(*file, test_.graph, block().inputs[place]);
      } catch (const Error&) {
        // The misfit may be the very thing that an ERRORIF test is about.
        if (must_fit) throw;
      }
    }
  }

  void read_expected_outputs() {
    Tensors expected(block().outputs.size());
    for (size_t i = 0; i < description_.ofm_name.size(); ++i) {
      const size_t place = place_of(description_.ofm_name[i], block().outputs, "output");
      if (place == expected.size()) continue;
      test_.output_files[place] = description_.ofm_file[i];
      if (!test_.expected.valid() || !options_.inputs.empty()) continue;
      const bool listed = !description_.expected_result_file.empty();
      const Path named = folder_ / (listed ? description_.expected_result_file[i]
                                           : expected_file_name(description_.ofm_name[i]));
      const std::optional<Path> file = find_tensor_file(named);
      if (file || listed)
        expected[place] = read_value(file.value_or(named), test_.graph, block().outputs[place]);
    }
    // Results belong to the inputs that they were made from.
    if (std::ranges::any_of(expected, &Tensor::operator bool) && test_.invented.empty())
      test_.expected_outputs = expected;
  }

  const TestLocation& location_;
  const ReadOptions& options_;
  Path folder_;
  Description description_;
  Json data_descriptions_ = Json::object();
  StoredTest test_;
  int64_t made_up_bytes_ = 0;
};

}  // namespace

bool is_description(const Path& file) {
  return file.filename().string().starts_with("desc") && file.extension() == ".json";
}

std::optional<Path> find_either_form(const Path& path, std::string_view binary_ending) {
  std::error_code failure;
  if (std::filesystem::exists(path, failure)) return path;
  const Path twin =
      Path(path).replace_extension(path.extension() == ".json" ? binary_ending : ".json");
  return std::filesystem::exists(twin, failure) ? std::optional(twin) : std::nullopt;
}

ValueId value_named(const Block& block, const std::string& name) {
  const Value* value = block.find_value(name);
  if (value == nullptr) {
    throw Error("the graph has no tensor '{}'; its outputs are {}", name,
                list_values(block, block.outputs));
  }
  return value - block.values.data();
}

StoredTest read_test(const TestLocation& location, const ReadOptions& options) {
  return Reader(location, options).read();
}

}  // namespace tosavec
