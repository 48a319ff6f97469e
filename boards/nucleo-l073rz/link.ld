/* STM32L073RZ. The host reads the fs_stack_* and fs_settings_* symbols from the image. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 192K
    EEPROM (r) : ORIGIN = 0x08080000, LENGTH = 6K
    RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 20K
}

ENTRY(fs_reset)

fs_settings_start = ORIGIN(EEPROM);
fs_settings_end = fs_settings_start + 512;
fs_storage_start = ORIGIN(EEPROM) + 3K; /* the second bank */

SECTIONS
{
    .vectors : { KEEP(*(.vectors)) } > FLASH
    .text : { *(.text .text.*) } > FLASH
    .rodata : { *(.rodata .rodata.*) . = ALIGN(4); } > FLASH

    /* Lowest in RAM, so that an overflow faults instead of overwriting the node's state. */
    .stack (NOLOAD) : { fs_stack_bottom = .; . += 2560; fs_stack_top = .; } > RAM

    .data : ALIGN(4) {
        fs_data_start = .;
        *(.data .data.*)
        . = ALIGN(4);
        fs_data_end = .;
    } > RAM AT > FLASH
    fs_data_source = LOADADDR(.data);

    .bss (NOLOAD) : ALIGN(4) {
        fs_bss_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(4);
        fs_bss_end = .;
    } > RAM

    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) }
}
