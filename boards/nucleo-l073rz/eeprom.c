/* What the node has learned, in the data EEPROM's second bank. The program runs from the first
 * bank of flash, so neither it nor its interrupts stall during the milliseconds of a write. */
#include "app/board.h"
#include "stm32l073.h"

extern uint32_t fs_storage_start[]; /* from link.ld */

const uint32_t *fs_board_storage(void) {
    return fs_storage_start;
}

bool fs_board_storage_idle(void) {
    if (FLASH_SR & FLASH_SR_BSY) {
        return false;
    }
    if (!(FLASH_PECR & FLASH_PECR_PELOCK)) {
        FLASH_PECR |= FLASH_PECR_PELOCK;
    }
    return true;
}

void fs_board_storage_write(size_t index, uint32_t word) {
    /* Nothing may come between the two keys. */
    __asm__ volatile("cpsid i" ::: "memory");
    FLASH_PEKEYR = FLASH_PEKEY1;
    FLASH_PEKEYR = FLASH_PEKEY2;
    __asm__ volatile("cpsie i" ::: "memory");
    FLASH_SR = FLASH_SR_ERRORS; /* one left standing would block the write */
    ((volatile uint32_t *)fs_storage_start)[index] = word; /* the chip erases first if it must */
}
