#pragma once

#include "tosavec/harness/schedule/test_run.h"

// `diff --against --layers`. The more precise of the two graphs is the twin, whichever is named
// first, and the implementation runs the other.

namespace tosavec {

struct Twins {
  TestCase measured;
  TestCase reference;
  /// They have different types, and so cannot be asked to give the same.
  bool differ_in_precision;
};

/// `second` may lack inputs. Throws Error unless both can be given the same data.
Twins pair_twins(const StoredTest& first, TestCase second);

}  // namespace tosavec
