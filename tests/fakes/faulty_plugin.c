/* BITWISE_NOT, with the fault that the variable FAULT names. */

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tosavec_plugin.h>
#include <unistd.h>

static int has(const char* fault) {
  const char* chosen = getenv("FAULT");
  return chosen != NULL && strstr(chosen, fault) != NULL;
}

static int run_operator(const char* name, const tosavec_attribute* attributes, size_t count,
                        const tosavec_call* call) {
  (void)attributes, (void)count;
  if (has("division") && strcmp(name, "INTDIV") == 0) {
    const int32_t* divisors = call->inputs[1].data;
    for (size_t i = 0; i < call->inputs[1].elements; ++i) {
      if (divisors[i] == 0) abort();
    }
  }
  if (strcmp(name, "BITWISE_NOT") != 0) return TOSAVEC_UNSUPPORTED;
  const uint8_t* from = call->inputs->data;
  uint8_t* to = call->outputs->data;
  const size_t bytes = call->outputs->bytes;
  const int narrow = bytes == call->outputs->elements;
  if (has("unset")) return TOSAVEC_VALID;
  if (has("exit")) _exit(0);
  if (has("crash") && narrow) abort();
  while (has("hang")) sleep(1);
  for (size_t i = 0; i < bytes; ++i) to[i] = ~from[i];
  if (has("tail") && call->outputs->elements > 16) ++to[bytes - 1];
  if (has("overrun")) to[bytes] = 0;
  if (has("clobber")) *(uint8_t*)call->inputs->data ^= 1;
  static int calls = 0, was_wide = 0;
  if (has("third") && ++calls == 3) ++to[0];
  if (has("stale") && was_wide && narrow) ++to[0];
  was_wide = !narrow;
  if (has("flaky") && narrow) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    for (size_t i = 0; i < bytes; ++i) to[i] += 1 + (now.tv_nsec + now.tv_nsec / 1000) % 251;
  }
  return TOSAVEC_VALID;
}

const tosavec_plugin* tosavec_get_plugin(void) {
  static tosavec_plugin plugin = {.run_operator = run_operator};
  plugin.version = has("future") ? TOSAVEC_PLUGIN_VERSION_2 + 1 : TOSAVEC_PLUGIN_VERSION;
  return &plugin;
}
