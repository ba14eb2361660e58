#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tosavec {

/// ": did you mean 'NAME'?" for the name that is nearest to a mistyped word, or nothing if none is
/// near. Letter case does not count.
std::string suggestion(std::string_view word, std::span<const std::string> names);

}  // namespace tosavec
