#pragma once

#include <string>

namespace tosavec {

/// Gives `bytes` to every reader, and whatever one accepts to the code that would meet it next. A
/// reader may refuse with Error; any other exception is a fault.
void exercise_readers(const std::string& bytes);

}  // namespace tosavec
