/* All else that a Cortex-M3 needs on Arm's MPS2 board (AN385): a vector table, a UART and a reset.
   cortex_m.ld gives the addresses. */

#include <tosavec_runner.h>

#ifndef FIRST_TEST
#define FIRST_TEST 0
#endif

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];
extern volatile uint32_t reset_control;
extern volatile struct {
  uint32_t data;
  uint32_t state;
  uint32_t control;
  uint32_t interrupts;
  uint32_t baud_divider;
} uart;

enum {
  kUartFull = 1,
  kUartTransmits = 1,
  /* 115,200 baud from 25 MHz. */
  kBaudDivider = 217,
  kRequestReset = 0x05FA0004
};

static void write_text(const char* text) {
  for (; *text != '\0'; ++text) {
    while ((uart.state & kUartFull) != 0) {
    }
    uart.data = (uint8_t)*text;
  }
}

/* With -no-reboot, this ends QEMU. After a fault, the log shows which test had started. */
static void halt(void) {
  for (;;) reset_control = kRequestReset;
}

static void start(void) {
  const uint32_t* from = data_image;
  for (uint32_t* to = data_start; to < bss_end; ++to) *to = to < data_end ? *from++ : 0;
  uart.baud_divider = kBaudDivider;
  uart.control = kUartTransmits;
  tosavec_run_tests(tosavec_get_plugin(), write_text, FIRST_TEST);
  halt();
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*reset)(void);
  void (*non_maskable_interrupt)(void);
  void (*hard_fault)(void);
} kVectors = {stack_top, start, halt, halt};
