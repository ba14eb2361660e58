#include "tosavec/testcase/inputs/samples.h"

#include <algorithm>
#include <set>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/user_files.h"
#include "tosavec/core/text.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/testcase/inputs/npz.h"
#include "tosavec/testcase/test_files.h"

namespace tosavec {
namespace {

using GivenInputs = std::vector<GivenInput>;

bool is_npz(const Path& path) { return to_lower(path.extension().string()) == ".npz"; }

bool is_source(const Path& path) {
  std::error_code missing;
  return std::filesystem::is_directory(path, missing) ||
         (is_npz(path) && std::filesystem::exists(path, missing));
}

bool is_tensor_name(const Path& file) {
  const std::string ending = to_lower(file.extension().string());
  return std::ranges::any_of(tensor_format_names(),
                             [&](const std::string& name) { return ending == "." + name; });
}

/// Gives tensors, by the names that they were stored under, to the inputs that are still open.
class OpenInputs {
 public:
  OpenInputs(const Block& block, const ValueIds& open) : listed_(list_values(block, open)) {
    for (const ValueId id : open) values_.push_back(block.values[id]);
  }

  [[nodiscard]] size_t size() const { return values_.size(); }
  [[nodiscard]] const Value& operator[](size_t place) const { return values_[place]; }

  /// For each input, which of `names` is its own. Each must have one, as made-up data would hide a
  /// sample's mistake.
  [[nodiscard]] std::vector<size_t> match(const std::vector<std::string>& names,
                                          const Path& source) const {
    std::vector<size_t> chosen;
    for (size_t place = 0; place < size() && names.size() == size(); ++place) {
      const std::string& own = values_[place].name;
      auto found = std::ranges::find(names, own);
      for (const std::string& other : {file_stem_for(own), fmt::format("arr_{}", place),
                                       fmt::format("input-{}", place), std::to_string(place)}) {
        if (found == names.end()) found = std::ranges::find(names, other);
      }
      if (found != names.end() || size() == 1)
        chosen.push_back(size() == 1 ? 0 : found - names.begin());
    }
    if (std::set(chosen.begin(), chosen.end()).size() != size())
      throw Error("{}: it holds {}, but the inputs are {}", source.string(),
                  names.empty() ? "no tensor" : join(names, ", "), listed_);
    return chosen;
  }

  [[nodiscard]] GivenInputs from_folder(const Path& folder) const {
    std::vector<Path> files;
    std::vector<std::string> names;
    for (const Path& file : visible_entries(folder)) {
      if (!is_tensor_name(file)) continue;
      files.push_back(file);
      names.push_back(file.stem().string());
    }
    GivenInputs inputs;
    for (const size_t index : match(names, folder))
      inputs.push_back({values_[inputs.size()].name, files[index]});
    return inputs;
  }

  [[nodiscard]] GivenInputs from_archive(const NpzFile& archive) const {
    GivenInputs inputs;
    for (const size_t index : match(archive.names(), archive.path()))
      inputs.push_back({values_[inputs.size()].name, archive.path(), archive.read(index)});
    return inputs;
  }

 private:
  std::vector<Value> values_;
  std::string listed_;
};

/// The shape of one sample, if the tensor holds several along its first axis.
std::optional<Shape> shape_of_one(const Tensor& stacked, const Value& input) {
  if (stacked.rank() == 0 || admits(input, stacked.shape())) return std::nullopt;
  Shape shape = stacked.shape();
  shape[0] = 1;
  if (admits(input, shape)) return shape;
  shape.erase(shape.begin());
  return admits(input, shape) ? std::optional(shape) : std::nullopt;
}

/// An array that has its input's own shape is in every sample.
std::vector<Sample> unstack(const GivenInputs& arrays, const OpenInputs& open) {
  std::set<int64_t> counts;
  std::vector<std::optional<Shape>> shapes;
  for (const GivenInput& array : arrays) {
    if (shapes.emplace_back(shape_of_one(array.data, open[shapes.size()])))
      counts.insert(array.data.dim(0));
  }
  if (counts.empty()) return {{"", [=] { return arrays; }}};
  if (counts.size() > 1)
    throw Error("{}: one array has {} samples, and another {}", arrays[0].file.string(),
                *counts.begin(), *counts.rbegin());
  std::vector<Sample> samples;
  for (int64_t number = 0; number < *counts.begin(); ++number) {
    GivenInputs inputs = arrays;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (shapes[i])
        inputs[i].data = arrays[i].data.view(number * element_count(*shapes[i]), *shapes[i]);
    }
    samples.push_back({std::to_string(number), [inputs] { return inputs; }});
  }
  return samples;
}

std::vector<Sample> samples_in_archive(const Path& path,
                                       const std::shared_ptr<const OpenInputs>& open) {
  const auto archive = std::make_shared<NpzFile>(path);
  if (open->size() > 1 || archive->names().size() == 1)
    return unstack(open->from_archive(*archive), *open);
  std::vector<Sample> samples;
  for (size_t index = 0; index < archive->names().size(); ++index)
    samples.push_back({archive->names()[index], [=] {
                         return GivenInputs{{(*open)[0].name, path, archive->read(index)}};
                       }});
  return samples;
}

std::vector<Sample> samples_in_folder(const Path& folder,
                                      const std::shared_ptr<const OpenInputs>& open) {
  std::vector<Sample> samples;
  bool has_loose_tensors = false;
  for (const Path& entry : visible_entries(folder)) {
    if (std::filesystem::is_directory(entry)) {
      samples.push_back({entry.filename().string(), [=] { return open->from_folder(entry); }});
    } else if (is_npz(entry)) {
      samples.push_back(
          {entry.stem().string(), [=] { return open->from_archive(NpzFile(entry)); }});
    } else if (is_tensor_name(entry) && open->size() == 1) {
      samples.push_back({entry.stem().string(), [=] {
                           return GivenInputs{{(*open)[0].name, entry}};
                         }});
    } else {
      has_loose_tensors |= is_tensor_name(entry);
    }
  }
  if (has_loose_tensors && !samples.empty())
    throw Error("{}: it holds both samples and single tensors, and the graph has {} inputs",
                folder.string(), open->size());
  if (has_loose_tensors) samples.push_back({"", [=] { return open->from_folder(folder); }});
  return samples;
}

}  // namespace

Path source_of_samples(const Path& path) {
  const std::string text = path.string();
  std::error_code missing;
  if (std::filesystem::exists(path, missing)) return path;
  for (size_t at = text.find('@'); at != std::string::npos; at = text.find('@', at + 1)) {
    if (is_source(text.substr(0, at))) return text.substr(0, at);
  }
  return path;
}

bool holds_samples(const Path& path) { return is_source(source_of_samples(path)); }

std::vector<Sample> find_samples(const Path& path, const Block& block, const ValueIds& open) {
  if (open.empty()) throw Error("--input: no input is left for {}", path.string());
  const Path source = source_of_samples(path);
  const auto inputs = std::make_shared<const OpenInputs>(block, open);
  std::vector<Sample> samples = std::filesystem::is_directory(source)
                                    ? samples_in_folder(source, inputs)
                                    : samples_in_archive(source, inputs);
  std::set<std::string> names;
  for (const Sample& sample : samples) {
    if (!names.insert(sample.name).second)
      throw Error("{}: two samples are called '{}'", source.string(), sample.name);
  }
  if (source != path) {
    const std::string wanted = path.string().substr(source.string().size() + 1);
    std::erase_if(samples, [&](const Sample& sample) { return sample.name != wanted; });
    for (Sample& sample : samples) sample.name.clear();
  }
  if (samples.empty()) throw Error("{}: there is no sample", path.string());
  return samples;
}

}  // namespace tosavec
