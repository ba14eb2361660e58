#include "tosavec/cli/tensor_flags.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/raw_tensor.h"
#include "tosavec/core/text.h"
#include "tosavec/generator/draft/case_name.h"
#include "tosavec/generator/suite/selection.h"

namespace tosavec::cli {

bool is_tensor_file(const Path& path) {
  return to_lower(path.extension().string()) == ".npy" || is_raw(tensor_format_of(path));
}

void TensorFlags::define(Command& command) {
  command.option("--dtype", dtype_, "The type of a tensor's elements in a .bin or .hex file");
  command.option("--shape", shape_, "The shape of a tensor in such a file, as 2x3; 0 for rank 0");
}

std::string TensorFlags::convert(const Path& input, const Path& output) const {
  std::optional<DType> type;
  if (!dtype_.empty()) type = *parse_dtypes({dtype_}).begin();
  std::optional<Shape> shape;
  if (!shape_.empty()) {
    std::string word = shape_;
    std::ranges::replace(word, ',', 'x');
    shape = parse_shape_word(word);
    if (!shape) throw Error("--shape should be sizes such as 2x3, not '{}'", shape_);
  }
  return convert_tensor_file(input, output, type, shape);
}

}  // namespace tosavec::cli
