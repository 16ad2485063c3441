/* Written by `tinytd export`: memory for the example in QEMU. The Makefile says where it is. */
MEMORY
{
  FLASH : ORIGIN = flash_start, LENGTH = 4M
  RAM   : ORIGIN = ram_start, LENGTH = ram_size
}

ENTRY(reset)

SECTIONS
{
  .text : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx .ARM.exidx.*) } > FLASH
  .data : ALIGN(8) { data_start = .; *(.data .data.*) data_end = .; } > RAM AT > FLASH
  .bss : { bss_start = .; *(.bss .bss.* COMMON) bss_end = .; } > RAM
  data_image = LOADADDR(.data);
  end = ALIGN(8); /* newlib's heap starts here */
  _stack_start = ORIGIN(RAM) + LENGTH(RAM);
}
