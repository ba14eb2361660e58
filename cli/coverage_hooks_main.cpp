// A plugin that is compiled with -fsanitize=fuzzer-no-link calls these. In the command they do
// nothing, so that the very library that was fuzzed can also be run, diffed and reduced.

#include <cstdint>

#define TOSAVEC_IGNORE(hook) \
  void __sanitizer_cov_##hook() {}

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the compiler's names
extern "C" {
thread_local uintptr_t __sancov_lowest_stack;
TOSAVEC_IGNORE(8bit_counters_init)
TOSAVEC_IGNORE(pcs_init)
TOSAVEC_IGNORE(trace_pc_indir)
TOSAVEC_IGNORE(trace_switch)
TOSAVEC_IGNORE(trace_cmp1)
TOSAVEC_IGNORE(trace_cmp2)
TOSAVEC_IGNORE(trace_cmp4)
TOSAVEC_IGNORE(trace_cmp8)
TOSAVEC_IGNORE(trace_const_cmp1)
TOSAVEC_IGNORE(trace_const_cmp2)
TOSAVEC_IGNORE(trace_const_cmp4)
TOSAVEC_IGNORE(trace_const_cmp8)
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
