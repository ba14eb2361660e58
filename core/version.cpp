#include "tosavec/core/version.h"

#include "tosavec/core/error.h"

namespace tosavec {

Version parse_version(std::string_view text) {
  static constexpr Version kKnown[] = {{0, 40}, {0, 41, 0, true}, {0, 50},   {0, 51, 0, true},
                                       {0, 60}, {0, 70},          {0, 80},   {0, 80, 1},
                                       {1, 0},  {1, 0, 1},        {1, 0, 2}, {1, 1, 0, true}};
  for (const Version& version : kKnown) {
    if (text == to_string(version) ||
        text == fmt::format("{}.{}.{}", version.major, version.minor, version.patch)) {
      return version;
    }
  }
  throw Error("unknown TOSA version '{}': use 0.40, 0.41, 0.50, 0.60, 0.70, 0.80, 1.0 or 1.1",
              text);
}

std::string to_string(const Version& version) {
  const std::string release = fmt::format("{}.{}", version.major, version.minor);
  return version.patch == 0 ? release : fmt::format("{}.{}", release, version.patch);
}

}  // namespace tosavec
