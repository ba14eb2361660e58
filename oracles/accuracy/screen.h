#pragma once

#include <array>
#include <functional>

#include "tosavec/core/op_call.h"

// A quick look at the results of an elementwise operator, in loops that vectorise. It only ever
// says that an element surely conforms, and leaves every other to judge(). Its references may be
// less exact than the oracle's, and it takes that off each bound.

namespace tosavec::oracle {

struct Screening {
  static constexpr int64_t kElements = 256;

  /// 0 if the element surely conforms, in a run that flushes no operand.
  std::array<int32_t, kElements> doubtful;
  /// Its error in ULPs and as a share of its bound, to about three digits. Both are 0 for an
  /// integer, a flushed result, and one that is not finite or should not be.
  std::array<float, kElements> ulps;
  std::array<float, kElements> shares;
  bool has_doubtful;
  float most_ulps;
  float most_share;
};

/// False for the rare operators and types whose every element is doubtful.
bool can_screen(const OpCall& call);

/// Calls visit(first, count, screening) for each run of elements. No operand of the call may be
/// broadcast, and none may fail a REQUIRE.
void screen(const OpCall& call,
            const std::function<void(int64_t, int64_t, const Screening&)>& visit);

}  // namespace tosavec::oracle
