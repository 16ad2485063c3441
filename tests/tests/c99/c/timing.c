/* Saves and restores on a Cortex-M0, with RAM for flash. For each call it gives its result, the
 * bytes of the checkpoint, and the timer's ticks, which QEMU advances by the instruction. */

#include "board.h"
#include "model_store.h"

#define BLOCK 1024u
#define SIZE (2 * BLOCK * ((MODEL_CHECKPOINT_SIZE + MODEL_STATE_SIZE + 64) / BLOCK + 1))
#define TIMER(offset) (*(volatile uint32_t *)(0x40008000 + (offset)))

static model_state state;
static uint32_t flash[SIZE / 4];

static int read_flash(void *unused, uint32_t address, uint8_t *bytes, uint32_t size)
{
    (void)unused;
    for (uint32_t i = 0; i < size / 4; i++) {
        ((volatile uint32_t *)(void *)bytes)[i] = flash[address / 4 + i];
    }
    return 0;
}

static int write_flash(void *unused, uint32_t address, const uint8_t *bytes, uint32_t size)
{
    (void)unused;
    for (uint32_t i = 0; i < size / 4; i++) {
        flash[address / 4 + i] = ((const volatile uint32_t *)(const void *)bytes)[i];
    }
    return 0;
}

static uint32_t ticks(void)
{
    TIMER(0x040) = 1; /* capture */
    return TIMER(0x540);
}

static uint32_t start;

/* A chip erases with no instructions, so these are not counted. */
static int erase_flash(void *unused, uint32_t address)
{
    uint32_t before = ticks();
    (void)unused;
    for (uint32_t i = 0; i < BLOCK / 4; i++) {
        ((volatile uint32_t *)flash)[address / 4 + i] = UINT32_MAX;
    }
    start += ticks() - before;
    return 0;
}

static void report(int status, uint32_t bytes)
{
    uint32_t taken = ticks() - start;
    give((uint32_t)status);
    give(bytes);
    give(taken);
    start = ticks();
}

void play(void)
{
    model_store store = {0, 0, SIZE, 4, 4, BLOCK, read_flash, write_flash, erase_flash, 0, 0};
    TIMER(0x508) = 3; /* 32 bits */
    TIMER(0x510) = 0; /* 16 MHz */
    TIMER(0x000) = 1;
    model_init(&state);
    start = ticks();
    for (uint32_t slot = 0, saves = 0; saves < 5; saves++, slot = store.slot) {
        int status = model_store_save(&store, &state);
        uint32_t bytes = store.slot == slot ? MODEL_STATE_SIZE + 12 : MODEL_CHECKPOINT_SIZE;
        report(status, bytes);
        report(model_store_restore(&store, &state), bytes);
    }
    report(model_save(&state, flash, SIZE), MODEL_SAVE_SIZE);
    report(model_load(&state, flash, MODEL_SAVE_SIZE), MODEL_SAVE_SIZE);
}
