/* What the files of this board share. */
#ifndef FS_NUCLEO_H
#define FS_NUCLEO_H

#include <stdint.h>

#define FS_CPU_HZ 32000000U /* also the clock of every bus */

typedef enum {
    FS_PIN_PUSH_PULL,
    FS_PIN_OPEN_DRAIN,
} fs_pin_drive;

_Noreturn void fs_reset(void);
_Noreturn void fs_fault(void);

void fs_clocks_start(void);
void fs_clocks_enable(volatile uint32_t *enable_register, uint32_t bit);
void fs_tick_interrupt(void);

/* Hands a pin, pulled up, to a peripheral. The port's clock must be on. */
void fs_pin_connect(uint32_t port, uint32_t pin, uint32_t function, fs_pin_drive drive);
void fs_outputs_start(void);

void fs_uart_start(void);
void fs_uart_interrupt(void);

void fs_i2c_start(void);

#endif
