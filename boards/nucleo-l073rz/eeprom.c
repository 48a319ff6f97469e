/* The node's storage, in the data EEPROM's second bank. The program runs from the first
 * bank of flash, so neither it nor its interrupts stall during the milliseconds of a write. */
#include "app/board.h"
#include "stm32l073.h"

extern uint32_t fs_storage_start[]; /* from link.ld */

static bool is_idle(void *context) {
    (void)context;
    if (FLASH_SR & FLASH_SR_BSY) {
        return false;
    }
    if (!(FLASH_PECR & FLASH_PECR_PELOCK)) {
        FLASH_PECR |= FLASH_PECR_PELOCK;
    }
    return true;
}

static void write(void *context, const uint32_t *place, uint32_t word) {
    (void)context;
    /* Nothing may come between the two keys. */
    __asm__ volatile("cpsid i" ::: "memory");
    FLASH_PEKEYR = FLASH_PEKEY1;
    FLASH_PEKEYR = FLASH_PEKEY2;
    __asm__ volatile("cpsie i" ::: "memory");
    FLASH_SR = FLASH_SR_ERRORS; /* one left standing would block the write */
    volatile uint32_t *const words = fs_storage_start;
    words[place - fs_storage_start] = word; /* the chip erases first if it must */
}

const fs_storage *fs_board_storage(void) {
    static const fs_storage eeprom = {fs_storage_start, is_idle, write, NULL};
    return &eeprom;
}
