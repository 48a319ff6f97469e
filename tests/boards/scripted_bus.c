/* The board's I2C, handed to callbacks in the test. */
#include "app/board.h"

int (*bus_read)(uint8_t address, uint8_t reg, uint8_t *out, uint8_t size);
int (*bus_write)(uint8_t address, uint8_t reg, uint8_t value);

fs_status fs_board_i2c_read(uint8_t address, uint8_t reg, uint8_t *out, uint8_t size) {
    return (fs_status)bus_read(address, reg, out, size);
}

fs_status fs_board_i2c_write(uint8_t address, uint8_t reg, uint8_t value) {
    return (fs_status)bus_write(address, reg, value);
}
