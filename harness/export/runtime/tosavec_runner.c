/* Part of a self-checking suite from `tosavec export`. It calls no library, and uses no floating
   point. */

#include "tosavec_runner.h"

enum {
  kMessageSize = 96,
  /* Tensors start as this, so that one which is left unset shows. */
  kUnset = 0xA5
};

typedef void (*writer)(const char* text);

typedef enum { kPassed, kFailed, kSkipped } grade;

/* The wrong elements of one output. */
typedef struct {
  size_t output;
  size_t count;
  size_t first;
  uint64_t first_bits;
} mismatch;

static void write_number(writer write_text, const char* label, size_t number) {
  char digits[3 * sizeof number + 1];
  char* start = digits + sizeof digits - 1;
  *start = '\0';
  do {
    *--start = (char)('0' + number % 10);
    number /= 10;
  } while (number > 0);
  write_text(label);
  write_text(start);
}

static void write_bits(writer write_text, uint64_t bits) {
  char digits[17];
  digits[16] = '\0';
  for (int place = 15; place >= 0; --place) {
    digits[place] = "0123456789abcdef"[bits & 0xF];
    bits >>= 4;
  }
  write_text(" bits ");
  write_text(digits);
}

static void start_line(writer write_text, const tosavec_test* test) {
  write_text("tosavec ");
  write_text(test->id);
}

/* An element's storage, sign-extended. Bytes are copied, as a kernel may have written any type. */
static int64_t element_at(const void* data, size_t width, size_t index) {
  union {
    unsigned char bytes[8];
    int8_t of_1;
    int16_t of_2;
    int32_t of_4;
    int64_t of_8;
  } element;
  element.of_8 = 0;
  for (size_t i = 0; i < width; ++i)
    element.bytes[i] = ((const unsigned char*)data)[index * width + i];
  switch (width) {
    case 1: return element.of_1;
    case 2: return element.of_2;
    case 4: return element.of_4;
    default: return element.of_8;
  }
}

/* A real's bits without its sign. */
static uint32_t magnitude_of(int64_t element, size_t width) {
  return (uint32_t)element & (UINT32_C(0x7FFFFFFF) >> (32 - 8 * width));
}

/* An integer that is in the same order as the real. Both zeros give 0. */
static int64_t rank_of(int64_t element, size_t width) {
  const int64_t magnitude = magnitude_of(element, width);
  return element < 0 ? -magnitude : magnitude;
}

static int is_allowed(int64_t element, const tosavec_allowed* allowed, size_t width, size_t index) {
  const int64_t low = element_at(allowed->low, width, index);
  const int64_t high = element_at(allowed->high, width, index);
  if (allowed->greatest_magnitude == 0) return low <= element && element <= high;
  if (magnitude_of(element, width) > allowed->greatest_magnitude)
    return allowed->nan != NULL && allowed->nan[index] != 0;
  const int64_t rank = rank_of(element, width);
  return rank_of(low, width) <= rank && rank <= rank_of(high, width);
}

/* Stops at the first output that has wrong elements. */
static void check_outputs(const tosavec_test* test, mismatch* wrong) {
  for (size_t output = 0; output < test->outputs.count && wrong->count == 0; ++output) {
    const tosavec_tensor* tensor = &test->outputs.tensors[output];
    for (size_t index = 0; index < tensor->elements; ++index) {
      const size_t width = tensor->bytes / tensor->elements;
      const int64_t element = element_at(tensor->data, width, index);
      if (is_allowed(element, &test->allowed[output], width, index)) continue;
      if (wrong->count++ > 0) continue;
      wrong->output = output;
      wrong->first = index;
      wrong->first_bits = (uint64_t)element;
    }
  }
}

/* Fills each element with bytes that make it wrong, where there are such. */
static void spoil(const tosavec_tensor* tensor, const tosavec_allowed* allowed) {
  static const unsigned char kFills[] = {kUnset, 0xFF, 0x7B, 0x80, 0};
  for (size_t index = 0; index < tensor->elements; ++index) {
    const size_t width = tensor->bytes / tensor->elements;
    for (size_t fill = 0; fill < sizeof kFills; ++fill) {
      for (size_t i = 0; i < width; ++i)
        ((unsigned char*)tensor->data)[index * width + i] = kFills[fill];
      if (!is_allowed(element_at(tensor->data, width, index), allowed, width, index)) break;
    }
  }
}

static void prepare_call(tosavec_call* call, const tosavec_test* test,
                         const tosavec_tensors* inputs, const tosavec_tensors* outputs) {
  call->input_count = inputs->count;
  call->inputs = inputs->tensors;
  call->output_count = outputs->count;
  call->outputs = outputs->tensors;
  call->input_scales = NULL;
  call->output_scales = NULL;
  for (size_t output = 0; output < outputs->count; ++output) {
    unsigned char* bytes = (unsigned char*)outputs->tensors[output].data;
    for (size_t i = 0; i < outputs->tensors[output].bytes; ++i) bytes[i] = kUnset;
    for (size_t own = 0; test->allowed != NULL && own < test->outputs.count; ++own) {
      if (test->outputs.tensors[own].data == bytes)
        spoil(&test->outputs.tensors[own], &test->allowed[own]);
    }
  }
}

/* Returns a tosavec_status, and points `reason` at the cause of any but TOSAVEC_VALID. */
static int call_plugin(const tosavec_plugin* plugin, const tosavec_test* test,
                       const char** reason) {
  static char message[kMessageSize];
  tosavec_call call;
  call.level = test->level;
  call.message = message;
  call.message_size = kMessageSize - 1;
  message[0] = '\0';
  *reason = test->left_out;
  if (test->left_out != NULL) return TOSAVEC_UNSUPPORTED;
  *reason = message;
  if (plugin->run_graph != NULL) {
    prepare_call(&call, test, &test->inputs, &test->outputs);
    return plugin->run_graph(test->file, test->file_size, &call);
  }
  if (test->operator_count == 0) {
    *reason = "only run_graph is given such a graph";
    return TOSAVEC_UNSUPPORTED;
  }
  int status = TOSAVEC_VALID;
  for (size_t i = 0; i < test->operator_count && status == TOSAVEC_VALID; ++i) {
    const tosavec_operator* node = &test->operators[i];
    prepare_call(&call, test, &node->inputs, &node->outputs);
    status = plugin->run_operator(node->name, node->attributes, node->attribute_count, &call);
  }
  return status;
}

static grade grade_status(int status, int expected) {
  if (status == TOSAVEC_UNSUPPORTED) return kSkipped;
  /* The specification asks nothing of an implementation on an unpredictable test. */
  return status == expected || expected == TOSAVEC_UNPREDICTABLE ? kPassed : kFailed;
}

static grade run_test(const tosavec_plugin* plugin, writer write_text, size_t number) {
  static const char* const kWords[] = {" pass", " FAIL", " skip"};
  const tosavec_test* test = tosavec_tests[number];
  start_line(write_text, test);
  write_number(write_text, " start ", number);
  write_text(" ");
  write_text(test->name);
  write_text("\n");

  const char* reason = NULL;
  const int status = call_plugin(plugin, test, &reason);
  mismatch wrong;
  wrong.count = 0;
  if (status == TOSAVEC_VALID && test->expected == TOSAVEC_VALID) check_outputs(test, &wrong);
  const grade result = wrong.count > 0 ? kFailed : grade_status(status, test->expected);

  start_line(write_text, test);
  write_text(kWords[result]);
  write_number(write_text, " status ", (unsigned)status);
  if (wrong.count > 0) {
    write_number(write_text, " output ", wrong.output);
    write_number(write_text, " wrong ", wrong.count);
    write_number(write_text, " first ", wrong.first);
    write_bits(write_text, wrong.first_bits);
  }
  write_text("; ");
  if (status != TOSAVEC_VALID) write_text(reason);
  write_text("\n");
  return result;
}

size_t tosavec_run_tests(const tosavec_plugin* plugin, writer write_text, size_t first) {
  size_t passed = 0;
  size_t failed = 0;
  size_t skipped = 0;
  for (size_t number = first; number < tosavec_test_count; ++number) {
    const grade result = run_test(plugin, write_text, number);
    passed += result == kPassed;
    failed += result == kFailed;
    skipped += result == kSkipped;
  }
  write_number(write_text, "", passed);
  write_number(write_text, " passed, ", failed);
  write_number(write_text, " failed, ", skipped);
  write_text(" skipped\n");
  return failed;
}
