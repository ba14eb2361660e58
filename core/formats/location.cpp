#include "tosavec/core/formats/location.h"

#include "tosavec/core/formats/json.h"

namespace tosavec::wire {
namespace {

std::string text_at(const Json& record, const char* pointer) {
  return record.value(Json::json_pointer(pointer), std::string());
}

/// The innermost module, as "layer1.0.conv1". Each entry of the stack is [path, class].
std::string module_of(const Json& record) {
  const Json stack = record.value(Json::json_pointer("/torch_info/nn_module_stack"), Json());
  if (!stack.is_object() || stack.empty()) return "";
  return stack.back().at(0).get<std::string>();
}

/// PyTorch's own modules, and the passes that add themselves to a trace.
bool is_framework(const std::string& frame) {
  return frame.find("/torch/") != std::string::npos ||
         frame.find("/executorch/backends/") != std::string::npos;
}

/// The innermost frame of the model's code, as "resnet.py:93". Python prints a frame as
/// `File "PATH", line N, in FUNCTION`.
std::string source_line_of(const Json& record) {
  constexpr std::string_view kLine = "\", line ";
  std::string found;
  for (const Json& entry : record.value(Json::json_pointer("/torch_info/stack_trace"), Json())) {
    const auto frame = entry.get<std::string>();
    const size_t path_end = frame.find(kLine);
    if (path_end == std::string::npos || path_end == 0) continue;
    if (!found.empty() && is_framework(frame)) continue;
    const size_t name = frame.find_last_of("/\"", path_end - 1) + 1;
    const size_t number = path_end + kLine.size();
    found = frame.substr(name, path_end - name) + ":" +
            frame.substr(number, frame.find(',', number) - number);
  }
  return found;
}

std::string summary_of(const Json& record) {
  std::string summary = record.at("aten_info").at("node_name").get<std::string>();
  if (const std::string name = text_at(record, "/aten_info/operator_name"); !name.empty())
    summary += " (" + name + ")";
  if (const std::string path = module_of(record); !path.empty()) summary += " in " + path;
  if (const std::string line = source_line_of(record); !line.empty()) summary += " at " + line;
  return summary;
}

}  // namespace

std::string readable_location(const std::string& text) {
  if (!text.starts_with('{')) return text;
  // A location is free text, so one that is no such record is no fault.
  try {
    return summary_of(parse_json(text));
  } catch (const Json::exception&) {
    return text;
  } catch (const Error&) {
    return text;
  }
}

}  // namespace tosavec::wire
