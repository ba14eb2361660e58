#include "tosavec/testcase/test_reader.h"

#include <algorithm>

#include "tosavec/core/formats/description.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/text.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/testcase/compliance.h"
#include "tosavec/testcase/inputs/lazy_data.h"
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

Graph read_function(const TestLocation& location, const Path& file,
                    const std::optional<Version>& assumed) {
  return location.functions_file ? location.functions_file->read(location.function, assumed)
                                 : read_graph(file, assumed);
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
    test_.is_private_function =
        location_.functions_file && location_.functions_file->is_private(location_.function);
    test_.graph = location_.shared_graph ? *location_.shared_graph
                                         : read_function(location_, graph_file, options_.version);
    test_.notes = test_.graph.warnings;
    with_place(location_.file.string(), [&] {
      complete_constants(test_.graph, description_, folder_, lazy_);
      name_outputs();
    });

    read_inputs();
    read_expected_outputs();
    std::map<std::string, Path> input_files;
    for (size_t i = 0; i < description_.ifm_name.size(); ++i)
      input_files[description_.ifm_name[i]] = description_.ifm_file[i];
    if (is_description(location_.file)) read_steps(test_, folder_, input_files);
    with_place(location_.file.string(), [&] { apply_step_options(test_, options_.steps); });
    if (!test_.invented.empty()) {
      test_.notes.push_back(fmt::format("made up the missing data of {} (--seed {})",
                                        join(test_.invented, ", "), options_.seed));
    }
    return std::move(test_);
  }

 private:
  Path read_description() {
    const std::string text = read_text(location_.file);
    return with_place(location_.file.string(), [&] {
      description_ = parse_description(text);
      const Json meta = member(description_.rest, "meta");
      lazy_ = LazyData(description_);
      const Json compliance = member(member(meta, "compliance"), "tensors");
      test_.bounds = read_compliance(compliance);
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
    const Value& value = block().values[id];
    const std::string& name = value.name;
    if (lazy_.describes(value)) return lazy_.make(value);
    if (options_.make_data == nullptr) throw Error("tensor '{}' has no data", name);
    const int64_t bytes = info(value.type).bytes;
    if (element_count(value.shape) > (limits().made_up_bytes - made_up_bytes_) / bytes) {
      throw LimitPassed(
          "tensor '{}' of {} has no data, and making it up would pass the limit of {} bytes "
          "(--max-made-up-bytes)",
          name, describe(value.type, value.shape), limits().made_up_bytes);
    }
    made_up_bytes_ += element_count(value.shape) * bytes;
    test_.invented.push_back(name);
    return options_.make_data(test_.graph, id, options_.seed);
  }

  /// Its place among the inputs, or their count for a constant that a lazy test lists as one.
  size_t place_of_input(const std::string& name) {
    const Value* value = block().find_value(name);
    if (value != nullptr && find_constants(block())[value - block().values.data()])
      return block().inputs.size();
    return place_of(name, block().inputs, "input");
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
    std::vector<GivenInput> listed = options_.inputs;
    if (location_.sample) {
      std::erase_if(listed, [](const GivenInput& own) { return holds_samples(own.file); });
      std::ranges::move(location_.sample->inputs(), std::back_inserter(listed));
    }
    const std::vector<GivenInput> given =
        with_place(location_.file.string(), [&] { return match_inputs(block(), listed); });
    for (const GivenInput& own : given) test_.is_given.push_back(!own.empty());
    if (has_unknown_sizes(test_.graph) || !options_.sizes.shapes.empty()) resolve_sizes(given);
    // A graph that is refused before it runs needs no inputs, and may declare ones too large to
    // have.
    const Level& level = test_.expected.valid() ? kLevelNone : test_.level.value_or(kLevel8K);
    const bool runs = validate(test_.graph, {level}).valid();
    read_stored_inputs(given, runs);
    if (runs) read_given_inputs(given);
    for (size_t i = 0; i < test_.inputs.size(); ++i) {
      const ValueId id = block().inputs[i];
      if (test_.inputs[i] || (!runs && !lazy_.describes(block().values[id]))) continue;
      try {
        test_.inputs[i] = with_place(location_.file.string(), [&] { return make_data(id); });
      } catch (const LimitPassed& limit) {
        // A graph that is past the usual level has its verdict without data.
        if (runs && validate(test_.graph, {test_.level.value_or(kLevel8K)}).valid()) throw;
        if (runs) test_.notes.emplace_back(limit.what());
      }
    }
  }

  void resolve_sizes(std::vector<GivenInput> files) {
    for (size_t i = 0; i < description_.ifm_name.size(); ++i) {
      const size_t place = place_of_input(description_.ifm_name[i]);
      if (place < files.size() && files[place].empty())
        files[place].file = find_tensor_file(folder_ / description_.ifm_file[i]).value_or(Path());
    }
    std::vector<std::optional<Shape>> shapes(files.size());
    for (size_t i = 0; i < files.size(); ++i) {
      if (files[i].empty() || !has_unknown_size(block().values[block().inputs[i]])) continue;
      // A raw file does not say its shape.
      if (files[i].data) {
        shapes[i] = files[i].data.shape();
      } else if (!is_raw(tensor_format_of(files[i].file))) {
        shapes[i] = shape_in_file(files[i].file, block().values[block().inputs[i]]);
      }
    }
    SizedGraph sized = with_place(location_.file.string(), [&] {
      return size_inputs(test_.graph, shapes, options_.sizes, test_.expected.valid());
    });
    test_.graph = std::move(sized.graph);
    if (!sized.note.empty()) test_.notes.push_back(sized.note);
  }

  void read_given_inputs(const std::vector<GivenInput>& given) {
    if (options_.inputs.empty()) return;
    for (size_t i = 0; i < given.size(); ++i) {
      if (given[i].empty()) continue;
      const ValueId id = block().inputs[i];
      const auto from_archive = [&] { return from_file_type(given[i].data, test_.graph, id); };
      test_.inputs[i] = given[i].data ? with_place(given[i].file.string(), from_archive)
                                      : read_value(given[i].file, test_.graph, id);
    }
    // The graph itself is legal, so these told of the data that has just been replaced.
    test_.expected = {};
    test_.bounds.data_set.reset();
  }

  void read_stored_inputs(const std::vector<GivenInput>& given, bool must_fit) {
    for (size_t i = 0; i < description_.ifm_name.size(); ++i) {
      const size_t place = place_of_input(description_.ifm_name[i]);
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
  LazyData lazy_;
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

Graph read_graph_of(const TestLocation& location, const std::optional<Version>& assumed) {
  Path file = location.graph.empty() ? location.file : location.graph;
  if (is_description(file)) {
    const std::string text = read_text(file);
    const auto parse = [&] { return parse_description(text); };
    file = find_graph_file(file.parent_path() / with_place(file.string(), parse).tosa_file);
  }
  return read_function(location, file, assumed);
}

std::vector<TestLocation> with_each_sample(std::vector<TestLocation> tests,
                                           const ReadOptions& options) {
  std::vector<GivenInput> fixed = options.inputs;
  const auto is_source = [](const GivenInput& own) { return holds_samples(own.file); };
  const auto found = std::ranges::find_if(fixed, is_source);
  if (found == fixed.end()) return tests;
  const GivenInput source = std::move(*found);
  fixed.erase(found);
  if (std::ranges::any_of(fixed, is_source))
    throw Error("--input: only one may be a folder or a .npz");
  std::vector<TestLocation> all;
  for (const TestLocation& test : tests) {
    const auto graph = std::make_shared<const Graph>(read_graph_of(test, options.version));
    Block block = graph->main();
    unlist_constant_inputs(block);
    std::vector<GivenInput> listed = fixed;
    if (!source.name.empty()) listed.push_back(source);
    const std::vector<GivenInput> given =
        with_place(test.file.string(), [&] { return match_inputs(block, listed); });
    ValueIds open;
    for (size_t i = 0; i < given.size(); ++i) {
      if (source.name.empty() ? given[i].empty() : given[i].name == source.name)
        open.push_back(block.inputs[i]);
    }
    for (Sample& sample : find_samples(source.file, block, open)) {
      TestLocation& own = all.emplace_back(test);
      if (!sample.name.empty()) {
        own.name += "@" + sample.name;
        own.relative = (own.relative.empty() && tests.size() > 1 ? Path(test.name) : own.relative) /
                       file_stem_for(sample.name);
      }
      own.shared_graph = graph;
      own.sample = std::move(sample);
    }
  }
  return all;
}

StoredTest read_test(const TestLocation& location, const ReadOptions& options) {
  return Reader(location, options).read();
}

}  // namespace tosavec
