/* The command line gives flash_start, flash_size, ram_start and ram_size. */
MEMORY
{
  FLASH : ORIGIN = flash_start, LENGTH = flash_size
  RAM   : ORIGIN = ram_start, LENGTH = ram_size
}

ENTRY(start)

SECTIONS
{
  .text : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx .ARM.exidx.*) } > FLASH
  .data : { *(.data .data.* .sdata .sdata.*) } > RAM
  .bss : ALIGN(4) { bss_start = .; *(.bss .bss.* .sbss .sbss.* COMMON) . = ALIGN(4); bss_end = .; } > RAM
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  ASSERT(SIZEOF(.data) == 0, "an export has no variables of its own")
}
