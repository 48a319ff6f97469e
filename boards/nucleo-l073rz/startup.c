/* From reset to the main loop, and from a fault back to reset. */
#include "app/board.h"
#include "nucleo.h"
#include "stm32l073.h"

/* From link.ld. */
extern uint32_t fs_stack_top[], fs_data_start[], fs_data_end[], fs_bss_start[], fs_bss_end[];
extern const uint32_t fs_data_source[];
extern const uint8_t fs_settings_start[], fs_settings_end[];

typedef void (*handler)(void);

/* An exception whose vector is left zero escalates to HardFault, and so resets too. */
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack_top;
    handler reset, nmi, hard_fault, reserved_faults[3], unused[8], systick, interrupts[32];
} vectors = {
    .stack_top = fs_stack_top,
    .reset = fs_reset,
    .nmi = fs_fault,
    .hard_fault = fs_fault,
    /* ARMv6-M has no such faults, but Renode raises them as ARMv7-M would. */
    .reserved_faults = {fs_fault, fs_fault, fs_fault},
    .systick = fs_tick_interrupt,
    .interrupts = {[USART2_IRQ] = fs_uart_interrupt},
};

static size_t bytes_between(const void *start, const void *end) {
    return (uintptr_t)end - (uintptr_t)start;
}

_Noreturn void fs_reset(void) {
    for (size_t i = 0; i < bytes_between(fs_data_start, fs_data_end) / sizeof(uint32_t); i++) {
        fs_data_start[i] = fs_data_source[i];
    }
    for (size_t i = 0; i < bytes_between(fs_bss_start, fs_bss_end) / sizeof(uint32_t); i++) {
        fs_bss_start[i] = 0;
    }
    fs_clocks_start();
    fs_outputs_start();
    fs_uart_start();
    fs_i2c_start();
    fs_app_run();
}

_Noreturn void fs_fault(void) {
    __asm__ volatile("dsb" ::: "memory");
    SCB_AIRCR = SCB_AIRCR_VECTKEY | SCB_AIRCR_SYSRESETREQ;
    __asm__ volatile("dsb" ::: "memory");
    for (;;) {
    }
}

const uint8_t *fs_board_settings(size_t *size) {
    *size = bytes_between(fs_settings_start, fs_settings_end);
    return fs_settings_start;
}
