/* The analog input: PA0 (A0, channel 0), in 12 bits of the 3.3 V supply. It is analog from reset.
 */
#include "app/board.h"
#include "nucleo.h"
#include "stm32l073.h"

#define FULL_SCALE_UV 3300000U
#define FULL_SCALE_COUNT 4095U
#define COMMON_FACTOR 15U /* of those two; cancelling it keeps the product within 32 bits */

/* Far more than calibration (10 us) or a conversion (22 us) takes, and less than a tick. */
#define POLLS 10000U

static bool has_raised(uint32_t flag) {
    for (uint32_t polls = 0; polls < POLLS; polls++) {
        if (ADC1_ISR & flag) {
            return true;
        }
    }
    return false;
}

void fs_board_analog_start(void) {
    fs_clocks_enable(&RCC_APB2ENR, RCC_APB2ENR_ADCEN);
    if (ADC1_ISR & ADC_ISR_ADRDY) {
        return; /* it can't be calibrated while it runs */
    }
    ADC1_CFGR2 = ADC_CFGR2_CKMODE_1; /* a quarter of the bus clock: 8 MHz */
    ADC1_SMPR = ADC_SMPR_SMP;        /* the longest, for a source of high impedance */
    ADC1_CHSELR = ADC_CHSELR_CHSEL0;
    ADC1_CR = ADC_CR_ADVREGEN;
    fs_board_await_tick(); /* twice makes a whole tick, for the regulator to settle */
    fs_board_await_tick();
    ADC1_CR = ADC_CR_ADVREGEN | ADC_CR_ADCAL;
    fs_board_await_tick(); /* ADEN is ignored until a little after the calibration has ended */
    fs_board_await_tick();
    if (has_raised(ADC_ISR_EOCAL)) {
        ADC1_CR = ADC_CR_ADVREGEN | ADC_CR_ADEN;
    }
}

fs_status fs_board_analog_read(uint32_t *input_uv) {
    if (!has_raised(ADC_ISR_ADRDY)) {
        return FS_TIMEOUT;
    }
    ADC1_CR = ADC_CR_ADVREGEN | ADC_CR_ADSTART; /* a zero leaves ADEN as it is */
    if (!has_raised(ADC_ISR_EOC)) {
        return FS_TIMEOUT;
    }
    *input_uv = ADC1_DR * (FULL_SCALE_UV / COMMON_FACTOR) / (FULL_SCALE_COUNT / COMMON_FACTOR);
    return FS_OK;
}
