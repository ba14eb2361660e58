#include "tosavec/fuzz/readers.h"

#include <stdexcept>

#include "tosavec/core/change_version.h"
#include "tosavec/core/formats/description.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/validate.h"
#include "tosavec/fuzz/compare.h"

namespace tosavec {
namespace {

template <typename Action>
void unless_refused(Action action) {
  try {
    action();
  } catch (const Error&) {
    return;
  }
}

void exercise_graph(const std::string& bytes, Encoding encoding) {
  const Graph graph = parse_graph(bytes, encoding);
  const Verdict verdict = validate(graph);
  const Encoding other = encoding == Encoding::Text ? Encoding::Binary : Encoding::Text;
  if (validate(parse_graph(transcode_graph(bytes, encoding, other), other)).rule != verdict.rule) {
    throw std::logic_error("a change of encoding changed the verdict");
  }
  change_version(graph, graph.version.release() < kRelease1 ? Version{} : Version{0, 70});
}

void exercise_tensor(const Tensor& tensor) {
  // JSON cannot show the shape of a tensor without elements.
  if (tensor.size() > 0 &&
      !(same_values(parse_npy(serialize_npy(tensor)), tensor) &&
        same_values(parse_json_tensor(serialize_json_tensor(tensor)), tensor))) {
    throw std::logic_error("a tensor changed on its way through a file");
  }
}

}  // namespace

void exercise_readers(const std::string& bytes) {
  unless_refused([&] { exercise_graph(bytes, Encoding::Binary); });
  unless_refused([&] { exercise_graph(bytes, Encoding::Text); });
  unless_refused([&] { exercise_tensor(parse_npy(bytes)); });
  unless_refused([&] { exercise_tensor(parse_json_tensor(bytes)); });
  unless_refused([&] { serialize_description(parse_description(bytes)); });
}

}  // namespace tosavec
