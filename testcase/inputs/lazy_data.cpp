#include "tosavec/testcase/inputs/lazy_data.h"

#include <algorithm>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/flatbuffer/constant_data.h"
#include "tosavec/core/formats/raw_tensor.h"
#include "tosavec/core/formats/value_files.h"
#include "tosavec/core/validate.h"
#include "tosavec/testcase/inputs/arm_generator.h"

namespace tosavec {
namespace {

/// Nothing unless the entry lists each element, as a value that the type holds exactly. Only Arm's
/// generator can say what becomes of any other list.
Tensor listed_values(const Json& entry, DType type, const Shape& shape) {
  if (get_or<std::string>(entry, "generator") != "FIXED_DATA") return {};
  const Json list = get_or<Json>(get_or<Json>(entry, "fixed_data_info", Json::object()), "data");
  if (!list.is_array() || std::ssize(list) != element_count(shape)) return {};
  Tensor data(type, shape);
  for (int64_t i = 0; i < data.size(); ++i) {
    const Json& element = list[i];
    if (is_float(type) && element.is_number()) {
      data.set_number(i, element.get<double>());
      if (data.number(i) != element.get<double>()) return {};
    } else if (element.is_number_integer() && integer_range(type).contains(element)) {
      data.set_integer(i, element);
    } else {
      return {};
    }
  }
  return data;
}

/// Such a graph is illegal whatever its data, and Arm describes the data of whole blocks for it.
bool ends_within_block(const Value& value) {
  return is_block_scaled(value.type) && !has_whole_blocks(value.shape);
}

}  // namespace

LazyData::LazyData(const Description& description)
    : data_gen_(get_or<Json>(get_or<Json>(description.rest, "meta", Json::object()), "data_gen",
                             Json::object())) {
  data_gen_["tensors"] = get_or<Json>(data_gen_, "tensors", Json::object());
}

bool LazyData::describes(const Value& value) const {
  return data_gen_["tensors"].contains(value.name);
}

Tensor LazyData::make(const Value& value) {
  if (ends_within_block(value)) return Tensor::zeros(value.type, value.shape);
  Tensor values = make_plane(value.name, value_type(value.type), value.shape);
  if (!is_block_scaled(value.type)) return values;
  return join_planes(values,
                     make_plane(value.name + "_scale", DType::Fp8E8M0, scale_shape(value.shape)));
}

Tensor LazyData::make_plane(const std::string& name, DType type, const Shape& shape) {
  return with_place("meta.data_gen of '" + name + "'", [&] {
    const Json entry = get_or<Json>(data_gen_["tensors"], name.c_str(), Json::object());
    // The generator sizes its writes by the entry, which must therefore agree with the graph.
    const DType stated = find_dtype(get_or<std::string>(entry, "data_type")).value_or(DType{});
    const auto stated_shape = get_or<Shape>(entry, "shape");
    if (stated != type || stated_shape != shape)
      throw Error("it is {} but the graph has {}", describe(stated, stated_shape),
                  describe(type, shape));

    const int64_t count = element_count(shape);
    if (count > (limits().made_up_bytes - bytes_made_) / info(type).bytes) {
      throw LimitPassed("making {} would pass the limit of {} bytes (--max-made-up-bytes)",
                        describe(type, shape), limits().made_up_bytes);
    }
    bytes_made_ += count * info(type).bytes;
    if (Tensor listed = listed_values(entry, type, shape)) return listed;

    // It packs elements as a graph file does, but for a shape's, which have 32 bits.
    const DType packed = type == DType::ShapeValue ? DType::Int32 : type;
    const std::string bytes =
        generate_arm_data(data_gen_.dump(), name, (count * info(packed).bits + 7) / 8);
    const Tensor data = wire::unpack(bytes, packed, shape, kRelease1);
    return packed == type ? data : Tensor::of_integers(type, shape, data.integers());
  });
}

void complete_constants(Graph& graph, const Description& description, const Path& folder,
                        LazyData& lazy) {
  Block& block = graph.main();
  unlist_constant_inputs(block);
  const std::vector<bool> constants = find_constants(block);
  for (ValueId id = 0; id < constants.size(); ++id) {
    if (!constants[id]) continue;
    Value& value = block.values[id];
    const size_t listed =
        std::ranges::find(description.ifm_name, value.name) - description.ifm_name.begin();
    const std::optional<Path> file = listed < description.ifm_name.size()
                                         ? find_tensor_file(folder / description.ifm_file[listed])
                                         : std::nullopt;
    if (file && !ends_within_block(value)) {
      value.data = read_value(*file, graph, id);
    } else if (!value.data && lazy.describes(value)) {
      value.data = lazy.make(value);
    } else if (!value.data && listed < description.ifm_name.size()) {
      throw Error("the constant '{}' has no data, and there is no {}", value.name,
                  description.ifm_file[listed]);
    }
  }
}

}  // namespace tosavec
