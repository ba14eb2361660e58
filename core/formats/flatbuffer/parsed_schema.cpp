#include "tosavec/core/formats/flatbuffer/parsed_schema.h"

#include <array>
#include <mutex>
#include <stdexcept>

namespace tosavec::wire {

std::unique_ptr<flatbuffers::Parser> parse_schema(const std::string& text) {
  auto parser = std::make_unique<flatbuffers::Parser>();
  parser->opts.output_default_scalars_in_json = true;
  parser->opts.allow_non_utf8 = true;
  parser->opts.no_warnings = true;
  if (!parser->Parse(text.c_str())) throw std::logic_error("built-in schema: " + parser->error_);
  return parser;
}

const flatbuffers::Parser& parsed_schema(Layout layout) {
  static std::array<std::once_flag, kLayoutCount> once;
  static std::array<std::unique_ptr<flatbuffers::Parser>, kLayoutCount> parsers;
  const auto index = static_cast<size_t>(layout);
  std::call_once(once[index], [&] { parsers[index] = parse_schema(schema_text(layout)); });
  return *parsers[index];
}

}  // namespace tosavec::wire
