/* Kernels that need no C library: ADD, MUL of FP32, CLAMP of integers and MATMUL of INT8. The same
   file is a plugin on the host, where a failure can be reduced. -DPLANT_FAULT makes MATMUL forget a
   zero point. */

#include <tosavec_plugin.h>

static int same(const char* a, const char* b) {
  for (; *a == *b; ++a, ++b) {
    if (*a == '\0') return 1;
  }
  return 0;
}

static int32_t attribute(const char* name, const tosavec_attribute* attributes, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (same(attributes[i].name, name)) return (int32_t)attributes[i].numbers[0];
  }
  return 0;
}

/* The element of `input` that is broadcast to element `offset` of `output`. */
static size_t broadcast(const tosavec_tensor* input, const tosavec_tensor* output, size_t offset) {
  size_t source = 0;
  size_t step = 1;
  for (size_t axis = output->rank; axis-- > 0;) {
    source += offset % (size_t)output->shape[axis] % (size_t)input->shape[axis] * step;
    step *= (size_t)input->shape[axis];
    offset /= (size_t)output->shape[axis];
  }
  return source;
}

static void add_int32(const tosavec_tensor* in, const tosavec_tensor* out) {
  for (size_t i = 0; i < out->elements; ++i) {
    const uint32_t a = ((const uint32_t*)in[0].data)[broadcast(&in[0], out, i)];
    const uint32_t b = ((const uint32_t*)in[1].data)[broadcast(&in[1], out, i)];
    ((uint32_t*)out->data)[i] = a + b;
  }
}

static void combine_fp32(const tosavec_tensor* in, const tosavec_tensor* out, int multiply) {
  for (size_t i = 0; i < out->elements; ++i) {
    const float a = ((const float*)in[0].data)[broadcast(&in[0], out, i)];
    const float b = ((const float*)in[1].data)[broadcast(&in[1], out, i)];
    ((float*)out->data)[i] = multiply ? a * b : a + b;
  }
}

static int32_t clamp(int32_t value, int32_t least, int32_t most) {
  if (value < least) return least;
  return value > most ? most : value;
}

static void clamp_integers(const tosavec_tensor* in, const tosavec_tensor* out, int32_t least,
                           int32_t most) {
  for (size_t i = 0; i < out->elements; ++i) {
    if (out->bytes == out->elements) {
      ((int8_t*)out->data)[i] = (int8_t)clamp(((const int8_t*)in->data)[i], least, most);
    } else {
      ((int16_t*)out->data)[i] = (int16_t)clamp(((const int16_t*)in->data)[i], least, most);
    }
  }
}

static void matmul_int8(const tosavec_tensor* in, const tosavec_tensor* out) {
  const int8_t* a = in[0].data;
  const int8_t* b = in[1].data;
  const int8_t a_zero = *(const int8_t*)in[2].data;
#ifdef PLANT_FAULT
  const int8_t b_zero = 0;
#else
  const int8_t b_zero = *(const int8_t*)in[3].data;
#endif
  const size_t rows = (size_t)out->shape[1];
  const size_t columns = (size_t)out->shape[2];
  const size_t depth = (size_t)in[0].shape[2];
  for (size_t i = 0; i < out->elements; ++i) {
    const int8_t* row = a + i / columns * depth;
    const int8_t* column = b + i / (rows * columns) * depth * columns + i % columns;
    uint32_t sum = 0;
    for (size_t k = 0; k < depth; ++k)
      sum += (uint32_t)((row[k] - a_zero) * (column[k * columns] - b_zero));
    ((uint32_t*)out->data)[i] = sum;
  }
}

static int run_operator(const char* name, const tosavec_attribute* attributes, size_t count,
                        const tosavec_call* call) {
  const tosavec_tensor* in = call->inputs;
  const tosavec_tensor* out = call->outputs;
  if (same(name, "ADD") && same(in->type, "INT32")) {
    add_int32(in, out);
  } else if ((same(name, "ADD") || same(name, "MUL")) && same(in->type, "FP32")) {
    combine_fp32(in, out, same(name, "MUL"));
  } else if (same(name, "CLAMP") && (same(in->type, "INT8") || same(in->type, "INT16"))) {
    clamp_integers(in, out, attribute("min_val", attributes, count),
                   attribute("max_val", attributes, count));
  } else if (same(name, "MATMUL") && same(in->type, "INT8")) {
    matmul_int8(in, out);
  } else {
    return TOSAVEC_UNSUPPORTED;
  }
  return TOSAVEC_VALID;
}

const tosavec_plugin* tosavec_get_plugin(void) {
  static const tosavec_plugin plugin = {.version = TOSAVEC_PLUGIN_VERSION,
                                        .run_operator = run_operator};
  return &plugin;
}
