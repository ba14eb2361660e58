/* Arm's MPS2 board with a Cortex-M3 (AN385). */
MEMORY {
  CODE (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}

uart = 0x40004000;
reset_control = 0xE000ED0C;
stack_top = ORIGIN(RAM) + LENGTH(RAM);

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(8); } > CODE
  .data : ALIGN(8) { data_start = .; *(.data*) . = ALIGN(8); data_end = .; } > RAM AT > CODE
  .bss : { *(.bss*) . = ALIGN(8); bss_end = .; } > RAM
  data_image = LOADADDR(.data);
}
