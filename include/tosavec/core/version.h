#pragma once

#include <string>
#include <string_view>

namespace tosavec {

/// A release of the specification as major * 100 + minor: 50 is 0.50, 100 is 1.0.
using Release = int;
inline constexpr Release kRelease1 = 100;
/// The 1.1 draft.
inline constexpr Release kDraft = 101;

/// The releases, both ends included, in which something exists.
struct Releases {
  Release first = 0;
  Release last = 999;
  /// One release between them that lacks it.
  Release except = -1;

  [[nodiscard]] constexpr bool contain(Release release) const {
    return first <= release && release <= last && release != except;
  }
};
inline constexpr Releases kBefore1{0, kRelease1 - 1};
inline constexpr Releases kSince1{kRelease1};
inline constexpr Releases kBeforeDraft{0, kRelease1};
inline constexpr Releases kSinceDraft{kDraft};

struct Version {
  int major = 1;
  int minor = 0;
  int patch = 0;
  bool draft = false;

  [[nodiscard]] constexpr Release release() const { return major * 100 + minor; }
  bool operator==(const Version&) const = default;
};

/// Parses "0.41" to "1.0", or "1.1" for its draft. Throws Error for any other text.
Version parse_version(std::string_view text);
std::string to_string(const Version& version);

}  // namespace tosavec
