#include "tosavec/cli/graph_flags.h"

#include <charconv>

#include "tosavec/core/text.h"

namespace tosavec::cli {
namespace {

std::optional<Shape> parse_sizes(const std::string& text) {
  Shape shape;
  for (const std::string& part : split(text, 'x')) {
    int32_t size = 0;
    const char* end = part.data() + part.size();
    if (std::from_chars(part.data(), end, size).ptr != end || size < 1) return std::nullopt;
    shape.push_back(size);
  }
  return shape;
}

std::pair<std::string, Shape> parse_shape(const std::string& argument) {
  const size_t equals = argument.rfind('=');
  const std::string sizes = equals == std::string::npos ? "?" : argument.substr(equals + 1);
  const std::optional<Shape> shape = sizes.empty() ? Shape() : parse_sizes(sizes);
  if (!shape) throw Error("--shape should be as NAME=1x3x224x224, not '{}'", argument);
  return {argument.substr(0, equals), *shape};
}

int64_t parse_size(const std::string& text) {
  const Shape sizes = parse_sizes(text).value_or(Shape());
  if (sizes.size() != 1)
    throw Error("--unknown-size should be from 1 to {}, not '{}'", INT32_MAX, text);
  return sizes[0];
}

}  // namespace

void GraphFlags::define(Command& command) {
  command.option("--shape", shapes_, "NAME=1x3x8x8: for a missing input of unknown size");
  command.option("--unknown-size", unknown_size_,
                 "For the other unknown sizes (default: a small one that is legal)");
  command.option("--function", function_, "Take only this function of a .mlir");
}

ReadOptions GraphFlags::added_to(ReadOptions options) const {
  for (const std::string& argument : shapes_) options.sizes.shapes.insert(parse_shape(argument));
  if (!unknown_size_.empty()) options.sizes.size = parse_size(unknown_size_);
  options.function = function_;
  return options;
}

}  // namespace tosavec::cli
