/* A plugin of operators, with two kernels for INT8 and INT32.
 *
 * docs/implementations.md says how to build and fuzz it.
 */

#include <stdio.h>
#include <string.h>
#include <tosavec_plugin.h>

static double attribute(const char* name, const tosavec_attribute* attributes, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (strcmp(attributes[i].name, name) == 0) return attributes[i].numbers[0];
  }
  return 0;
}

/* The element of `input` that is broadcast to element `offset` of `output`. */
static size_t broadcast(const tosavec_tensor* input, const tosavec_tensor* output, size_t offset) {
  size_t source = 0;
  size_t step = 1;
  for (size_t axis = output->rank; axis-- > 0;) {
    source += offset % output->shape[axis] % input->shape[axis] * step;
    step *= input->shape[axis];
    offset /= output->shape[axis];
  }
  return source;
}

static void add_int32(const tosavec_tensor* a, const tosavec_tensor* b, const tosavec_tensor* sum) {
  for (size_t i = 0; i < sum->elements; ++i) {
    ((uint32_t*)sum->data)[i] = ((const uint32_t*)a->data)[broadcast(a, sum, i)] +
                                ((const uint32_t*)b->data)[broadcast(b, sum, i)];
  }
}

static void clamp_int8(const int8_t* from, int8_t least, int8_t most, int8_t* to, size_t count) {
  for (size_t i = 0; i < count; ++i)
    to[i] = from[i] < least ? least : from[i] > most ? most : from[i];
}

static int run_operator(const char* name, const tosavec_attribute* attributes, size_t count,
                        const tosavec_call* call) {
  const tosavec_tensor* in = call->inputs;
  const tosavec_tensor* out = call->outputs;
  if (strcmp(name, "ADD") == 0 && strcmp(in->type, "INT32") == 0) {
    add_int32(&in[0], &in[1], out);
  } else if (strcmp(name, "CLAMP") == 0 && strcmp(in->type, "INT8") == 0) {
    clamp_int8(in->data, (int8_t)attribute("min_val", attributes, count),
               (int8_t)attribute("max_val", attributes, count), out->data, out->elements);
  } else {
    snprintf(call->message, call->message_size, "no kernel for %s of %s", name, in->type);
    return TOSAVEC_UNSUPPORTED;
  }
  return TOSAVEC_VALID;
}

const tosavec_plugin* tosavec_get_plugin(void) {
  static const tosavec_plugin plugin = {.version = TOSAVEC_PLUGIN_VERSION,
                                        .run_operator = run_operator};
  return &plugin;
}
