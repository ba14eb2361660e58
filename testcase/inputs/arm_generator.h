#pragma once

#include <cstdint>
#include <string>

namespace tosavec {

/// The `size` bytes that the generator library of Arm's tosa-tools makes for one tensor of a
/// meta.data_gen object. Throws Unsupported if the library is not installed, and Error if it
/// refuses.
std::string generate_arm_data(const std::string& data_gen, const std::string& tensor, int64_t size);

}  // namespace tosavec
