/* The main loop of every bare-metal board: moves samples, bytes and time through the core. */
#include "app/board.h"
#include "drivers/adxl355.h"
#include "node/node.h"

#define CHUNK_BYTES 64U

static fs_node node;
static fs_adxl355 sensor;

/* A node without settings has no name to speak under, so it stays silent until it has some. */
static void await_settings(void) {
    size_t size = 0;
    const uint8_t *settings = fs_board_settings(&size);
    while (fs_node_init(&node, settings, size, fs_board_now_ms()) != FS_OK) {
        fs_board_await_tick();
    }
}

static void sense(void) {
    /* Static, like the chunks below, to keep it off the stack under the core's deepest calls. */
    static fs_adxl355_reading readings[FS_ADXL355_BATCH];
    const size_t count = fs_adxl355_poll(&sensor, fs_board_now_ms(), readings);
    for (size_t i = 0; i < count; i++) {
        fs_node_sample(&node, &readings[i].sample, readings[i].at_ms);
    }
}

static void receive(uint32_t now_ms) {
    static uint8_t chunk[CHUNK_BYTES];
    size_t size = 0;
    do {
        size = fs_board_uart_read(chunk, sizeof chunk);
        if (size > 0) {
            fs_node_receive(&node, chunk, size, now_ms);
        }
    } while (size == sizeof chunk);
}

static void transmit(uint32_t now_ms) {
    static uint8_t chunk[CHUNK_BYTES];
    for (size_t room = fs_board_uart_room(); room > 0;) {
        const size_t capacity = room < sizeof chunk ? room : sizeof chunk;
        const size_t size = fs_node_transmit(&node, chunk, capacity, now_ms);
        if (size == 0) {
            return;
        }
        fs_board_uart_write(chunk, size);
        room -= size;
    }
}

_Noreturn void fs_app_run(void) {
    await_settings();
    fs_adxl355_init(&sensor, FS_ADXL355_ADDRESS_ASEL_LOW);
    for (;;) {
        sense();
        const uint32_t now_ms = fs_board_now_ms();
        receive(now_ms);
        fs_node_tick(&node, now_ms);
        transmit(now_ms);
        fs_board_await_tick();
    }
}
