/* What a board gives the main loop and the drivers. Nothing here may be called from an interrupt.
 */
#ifndef FS_APP_BOARD_H
#define FS_APP_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"
#include "store/storage.h"

#define FS_BOARD_TICK_MS 10U

/* The portable main loop. The board calls it once its clocks, UART and I2C are running. */
_Noreturn void fs_app_run(void);

/* Milliseconds since reset; wraps after 49 days. */
uint32_t fs_board_now_ms(void);

/* Sleeps until the next tick. Returns at once if one has passed since the previous call. */
void fs_board_await_tick(void);

/* The region that holds the node's first settings. Installing an image leaves it alone. */
const uint8_t *fs_board_settings(size_t *size);

/* Takes up to `capacity` received bytes and returns how many. Never waits. */
size_t fs_board_uart_read(uint8_t *out, size_t capacity);

/* How many bytes fs_board_uart_write accepts now. */
size_t fs_board_uart_room(void);

/* Queues `size` bytes, at most fs_board_uart_room(). Never waits. */
void fs_board_uart_write(const uint8_t *bytes, size_t size);

/* Register access to the chip at a 7-bit address, of 1 to 255 bytes. Both wait for the transfer,
 * and fail with FS_NO_DEVICE if it is refused or FS_TIMEOUT if the bus stalls. */
FS_CHECKED fs_status fs_board_i2c_read(uint8_t address, uint8_t reg, uint8_t *out, uint8_t size);
FS_CHECKED fs_status fs_board_i2c_write(uint8_t address, uint8_t reg, uint8_t value);

/* Start the analog input first, which takes a few ticks. A reading waits for its conversion. */
void fs_board_analog_start(void);
FS_CHECKED fs_status fs_board_analog_read(uint32_t *input_uv);

void fs_board_set_warning(bool on);
void fs_board_set_alert(bool on);

/* FS_KEEPER_WORDS that outlast a reset and a new image. */
const fs_storage *fs_board_storage(void);

#endif
