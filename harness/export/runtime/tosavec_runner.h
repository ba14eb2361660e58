/* Part of a self-checking suite from `tosavec export`. Freestanding C99: no heap, no files. */

#ifndef TOSAVEC_RUNNER_H
#define TOSAVEC_RUNNER_H

#include "tosavec_plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming): C's conventions */

/* Runs the tests of the part that is linked, from number `first` on, and returns how many failed.
   `plugin` needs only one of its two functions. `write_text` gets the log, piece by piece, for
   `tosavec verify --log`. */
size_t tosavec_run_tests(const tosavec_plugin* plugin, void (*write_text)(const char* text),
                         size_t first);

/* The rest is what a part holds. */

/* The values that each element of an output may have. */
typedef struct tosavec_allowed {
  /* The least and the greatest, in the output's own type. */
  const void* low;
  const void* high;
  /* Not 0 where a NaN is right too. Null if it never is. */
  const uint8_t* nan;
  /* For a floating-point type, the greatest bits without the sign that are no NaN. Otherwise 0. */
  uint32_t greatest_magnitude;
} tosavec_allowed;

typedef struct tosavec_tensors {
  size_t count;
  const tosavec_tensor* tensors;
} tosavec_tensors;

typedef struct tosavec_operator {
  const char* name;
  size_t attribute_count;
  const tosavec_attribute* attributes;
  tosavec_tensors inputs;
  tosavec_tensors outputs;
} tosavec_operator;

typedef struct tosavec_test {
  /* A digest of its name, graph and inputs. */
  const char* id;
  const char* name;
  /* Why the part holds no more of it than this; null if it holds all. */
  const char* left_out;
  const char* level;
  /* A tosavec_status. */
  int expected;
  const uint8_t* file;
  size_t file_size;
  tosavec_tensors inputs;
  tosavec_tensors outputs;
  /* One for each output, if the test is valid. */
  const tosavec_allowed* allowed;
  /* In the order of running. None if the graph is illegal, or does more than compute. */
  size_t operator_count;
  const tosavec_operator* operators;
} tosavec_test;

extern const tosavec_test* const tosavec_tests[];
extern const size_t tosavec_test_count;

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
