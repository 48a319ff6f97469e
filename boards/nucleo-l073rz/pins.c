#include "app/board.h"
#include "nucleo.h"
#include "stm32l073.h"

#define WARNING_PIN 5U /* of port A: D13, and the green LED */
#define ALERT_PIN 6U   /* of port A: D12 */
#define MODE_OUTPUT 1U
#define MODE_ALTERNATE 2U
#define SPEED_MEDIUM 1U
#define PULL_UP 1U

static void set_field(volatile uint32_t *reg, uint32_t index, uint32_t width, uint32_t value) {
    const uint32_t shift = index * width;
    *reg = (*reg & ~(((1U << width) - 1) << shift)) | value << shift;
}

void fs_pin_connect(uint32_t port, uint32_t pin, uint32_t function, fs_pin_drive drive) {
    set_field(&GPIO_OTYPER(port), pin, 1, drive == FS_PIN_OPEN_DRAIN ? 1U : 0U);
    set_field(&GPIO_OSPEEDR(port), pin, 2, SPEED_MEDIUM);
    set_field(&GPIO_PUPDR(port), pin, 2, PULL_UP);
    set_field(&GPIO_AFR(port, pin), pin % 8, 4, function);
    set_field(&GPIO_MODER(port), pin, 2, MODE_ALTERNATE); /* last, so that the pin never glitches */
}

void fs_outputs_start(void) {
    fs_clocks_enable(&RCC_IOPENR, RCC_IOPENR_IOPAEN);
    set_field(&GPIO_MODER(GPIOA_BASE), WARNING_PIN, 2, MODE_OUTPUT);
    set_field(&GPIO_MODER(GPIOA_BASE), ALERT_PIN, 2, MODE_OUTPUT);
}

static void set_output(uint32_t pin, bool on) {
    GPIO_BSRR(GPIOA_BASE) = 1U << (on ? pin : GPIO_BSRR_BR0_Pos + pin);
}

void fs_board_set_warning(bool on) {
    set_output(WARNING_PIN, on);
}

void fs_board_set_alert(bool on) {
    set_output(ALERT_PIN, on);
}
