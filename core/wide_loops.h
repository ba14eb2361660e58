#pragma once

// For a function of plain loops: GCC also compiles it, with all that it calls, for wider vectors,
// and the loader picks one. Each gives the same bits, as nothing is contracted or reordered.
// The function must not throw, since GCC 12 cannot catch what passes through it (its bug 106627).
#if defined(__x86_64__) && !defined(__clang__)
#define TOSAVEC_WIDE_LOOPS \
  __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TOSAVEC_WIDE_LOOPS
#endif
