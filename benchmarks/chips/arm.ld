/* Flash at 0 and 16 KB of RAM, which the emulator clears. */
ENTRY(start)
SECTIONS {
  .text 0 : { LONG(0x20004000) LONG(start | 1) *(.text* .rodata*) }
  .data 0x20000000 : AT(ALIGN(SIZEOF(.text), 4)) { ram_first = .; *(.data*) }
  ram_image = LOADADDR(.data);
  ram_size = SIZEOF(.data);
  .bss : { *(.bss* COMMON) }
  /DISCARD/ : { *(.ARM.exidx*) }
}
