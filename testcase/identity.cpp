#include "tosavec/testcase/identity.h"

#include <xxhash.h>

#include <fstream>

#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

void add_ids(Digest& digest, const ValueIds& ids) {
  digest.add(join(Ints(ids.begin(), ids.end()), ","));
}

void add_block(Digest& digest, const Block& block, Release release) {
  digest.add(block.name);
  for (const Value& value : block.values) {
    digest.add(value.name).add(info(value.type).name).add(join(value.shape, "x"));
    digest.add(value.variable).add(value.data);
  }
  for (const Operator& node : block.operators) {
    digest.add(info(node.op).name);
    for (const AttributeField& field : info(node.op).attributes_in(release))
      digest.add(to_string(node.attributes, field));
    add_ids(digest, node.inputs);
    add_ids(digest, node.outputs);
  }
  add_ids(digest, block.inputs);
  add_ids(digest, block.outputs);
}

}  // namespace

std::string checksum(std::string_view bytes) {
  return fmt::format("{:016x}", XXH64(bytes.data(), bytes.size(), 0));
}

Digest& Digest::add(std::string_view bytes) {
  state_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), state_);
  return *this;
}

Digest& Digest::add(const Tensor& tensor) {
  return add(tensor ? std::string_view(tensor.data<char>(), tensor.byte_size()) : "");
}

Digest& Digest::add_file(const Path& file) {
  std::ifstream stream(file, std::ios::binary);
  for (std::string part(1 << 18, '\0'); stream;)
    add(std::string_view(part).substr(0, stream.read(part.data(), std::ssize(part)).gcount()));
  if (!stream.eof()) throw Error("{}: {}", file.string(), std::generic_category().message(errno));
  return *this;
}

std::string Digest::text() const { return fmt::format("{:016x}", state_); }

std::string digest_of(const TestCase& test, const Level& level, std::string_view function) {
  Digest digest;
  digest.add(to_string(test.graph.version)).add(function).add(level == kLevelNone ? "none" : "8K");
  for (const Block& block : test.graph.blocks)
    add_block(digest, block, test.graph.version.release());
  for (const Tensor& input : test.inputs) digest.add(input);
  digest.add(to_string(test.expected.kind));
  for (const Tensor& output : test.expected_outputs) digest.add(output);
  const oracle::StatedBounds& bounds = test.bounds;
  digest.add(fmt::format("{} {} {} {}", bounds.data_set.value_or(-1), bounds.ulps.value_or(-1),
                         bounds.dot_product_error.value_or(-1),
                         bounds.dot_product_variance.value_or(-1)));
  if (test.steps.count == 1) return digest.text();
  digest.add(std::to_string(test.steps.count));
  for (const auto& [input, output] : test.steps.carried) add_ids(digest, {input, output});
  for (const Tensors& inputs : test.steps.later_inputs) {
    for (const Tensor& input : inputs) digest.add(input);
  }
  return digest.text();
}

}  // namespace tosavec
