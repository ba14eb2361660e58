#pragma once

#include <string>

namespace tosavec::wire {

/// An operator's location as its exporter wrote it. ExecuTorch's debug record, some kilobytes of
/// JSON, is cut down to one line: "aten_add_tensor (aten.add.Tensor) in layer1.0 at resnet.py:93".
std::string readable_location(const std::string& text);

}  // namespace tosavec::wire
