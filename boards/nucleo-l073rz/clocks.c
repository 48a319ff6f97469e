/* The 32 MHz system clock, and the time since reset. */
#include <stdbool.h>

#include "app/board.h"
#include "nucleo.h"
#include "stm32l073.h"

#define CYCLES_PER_MS (FS_CPU_HZ / 1000U)
#define TICK_CYCLES (FS_BOARD_TICK_MS * CYCLES_PER_MS)

/* A poll takes at least four cycles: 100 ms or more at 16 MHz, against start-up times of under
 * 1 ms. The margin is for the ST-LINK, which powers up with us. */
#define READY_POLLS 400000U

static volatile uint32_t tick_ms;

static bool becomes(const volatile uint32_t *status, uint32_t mask, uint32_t value) {
    for (uint32_t polls = 0; polls < READY_POLLS; polls++) {
        if ((*status & mask) == value) {
            return true;
        }
    }
    return false;
}

static void require(const volatile uint32_t *status, uint32_t mask, uint32_t value) {
    if (!becomes(status, mask, value)) {
        fs_fault();
    }
}

/* 32 MHz needs voltage range 1 (1.8 V) and one flash wait state, both before the clock rises. */
static void allow_full_speed(void) {
    fs_clocks_enable(&RCC_APB1ENR, RCC_APB1ENR_PWREN);
    require(&PWR_CSR, PWR_CSR_VOSF, 0);
    PWR_CR = (PWR_CR & ~PWR_CR_VOS) | PWR_CR_VOS_0;
    require(&PWR_CSR, PWR_CSR_VOSF, 0);
    FLASH_ACR |= FLASH_ACR_LATENCY | FLASH_ACR_PRFTEN;
    require(&FLASH_ACR, FLASH_ACR_LATENCY, FLASH_ACR_LATENCY);
}

/* HSI16 stays on afterwards, because it clocks the I2C. */
static void run_from_hsi16(void) {
    RCC_CR |= RCC_CR_HSION;
    require(&RCC_CR, RCC_CR_HSIRDY, RCC_CR_HSIRDY);
    RCC_CFGR = RCC_CFGR_SW_HSI;
    require(&RCC_CFGR, RCC_CFGR_SWS, RCC_CFGR_SWS_HSI);
}

/* The ST-LINK's 8 MHz comes from a crystal. HSI16 can be 1% off, which is 10 ms a second in the
 * time of a pick, so it serves only where that signal is missing. */
static uint32_t choose_pll_input(void) {
    RCC_CR |= RCC_CR_HSEBYP;
    RCC_CR |= RCC_CR_HSEON;
    if (becomes(&RCC_CR, RCC_CR_HSERDY, RCC_CR_HSERDY)) {
        return RCC_CFGR_PLLSRC_HSE | RCC_CFGR_PLLMUL8 | RCC_CFGR_PLLDIV2;
    }
    RCC_CR &= ~RCC_CR_HSEON;
    return RCC_CFGR_PLLMUL4 | RCC_CFGR_PLLDIV2;
}

static void run_from_pll(void) {
    const uint32_t input = choose_pll_input();
    RCC_CFGR |= input;
    RCC_CR |= RCC_CR_PLLON;
    require(&RCC_CR, RCC_CR_PLLRDY, RCC_CR_PLLRDY);
    RCC_CFGR |= RCC_CFGR_SW_PLL;
    require(&RCC_CFGR, RCC_CFGR_SWS, RCC_CFGR_SWS_PLL);
}

void fs_clocks_start(void) {
    allow_full_speed();
    run_from_hsi16();
    run_from_pll();
    SYST_RVR = TICK_CYCLES - 1;
    SYST_CVR = 0;
    SYST_CSR = SYST_CSR_CLKSOURCE | SYST_CSR_TICKINT | SYST_CSR_ENABLE;
}

void fs_clocks_enable(volatile uint32_t *enable_register, uint32_t bit) {
    *enable_register |= bit;
    (void)*enable_register; /* the peripheral wakes a couple of cycles after its bit is set */
}

void fs_tick_interrupt(void) {
    tick_ms += FS_BOARD_TICK_MS;
}

uint32_t fs_board_now_ms(void) {
    uint32_t base_ms = 0;
    uint32_t cycles_left = 0;
    /* The tick is raised as the counter reaches zero, a cycle before the reload. */
    do {
        base_ms = tick_ms;
        cycles_left = SYST_CVR;
    } while (cycles_left == 0 || base_ms != tick_ms);
    return base_ms + (TICK_CYCLES - cycles_left) / CYCLES_PER_MS;
}

void fs_board_await_tick(void) {
    static uint32_t seen_ms;
    /* Masked, a tick cannot slip in between the test and the sleep, yet it still ends the sleep. */
    __asm__ volatile("cpsid i" ::: "memory");
    while (tick_ms == seen_ms) {
        __asm__ volatile("wfi\n cpsie i\n isb\n cpsid i" ::: "memory");
    }
    seen_ms = tick_ms;
    __asm__ volatile("cpsie i" ::: "memory");
}
