/* A node that sleeps between samples, and whose clock starts again at each wake. With KEPT as
 *
 *     AWAKE     it never sleeps;
 *     IN_RAM    it keeps only the model's RAM, and now and then loses even that;
 *     IN_FLASH  it loses all of its RAM at every wake.
 *
 * It gives each answer, how often it found no state in RAM, and its last state. */

#include <string.h>

#include "board.h"
#include "model_store.h"

enum { AWAKE, IN_RAM, IN_FLASH };

#define PAGE 1024u
/* The wakes from one save in flash to the next, at which the power may fail. */
#define SAVING (KEPT == IN_RAM ? 97u : 1u)

static uint8_t flash[32 * PAGE];
static model_state state; /* on an ESP32, with RTC_DATA_ATTR */
static uint32_t cold_boots;

static int read_flash(void *memory, uint32_t address, uint8_t *bytes, uint32_t size)
{
    return !memcpy(bytes, (uint8_t *)memory + address, size);
}

static int write_flash(void *memory, uint32_t address, const uint8_t *bytes, uint32_t size)
{
    return !memcpy((uint8_t *)memory + address, bytes, size);
}

static int erase_flash(void *memory, uint32_t address)
{
    return !memset((uint8_t *)memory + address, 0xFF, PAGE);
}

static void sample(uint32_t ticks)
{
    uint32_t words[MODEL_INPUTS + MODEL_ANSWERS];
    float readings[MODEL_INPUTS], answers[MODEL_ANSWERS] = {0};
    for (int i = 0; i < MODEL_INPUTS; i++) {
        words[i] = take();
    }
    memcpy(readings, words, sizeof readings);
    give((uint32_t)model_observe(&state, readings, ticks, answers));
#ifdef HAS_SUMS
    (void)model_reward(&state, readings[0]);
#endif
    memcpy(words, answers, sizeof answers);
    for (int k = 0; k < MODEL_ANSWERS; k++) {
        give(words[k]);
    }
}

/* All that the firmware does from a reset to its next sleep. */
static void boot(uint32_t asleep, bool saves)
{
    model_store store = {flash, 0, sizeof flash, 1, 4, PAGE, read_flash, write_flash, erase_flash, 0, 0};
    if (model_wake(&state) != MODEL_OK) {
        (void)model_store_restore(&store, &state);
        cold_boots++;
    }
    sample(model_last_ticks(&state) + asleep);
    if (saves) {
        (void)model_store_save(&store, &state);
    }
    model_sleep(&state);
}

void play(void)
{
    uint32_t ticks = 0, words[MODEL_SAVE_SIZE / 4];
    memset(flash, 0xFF, sizeof flash);
    if (KEPT == AWAKE) {
        model_init(&state);
    }
    for (uint32_t wake = 1, asleep = take(); asleep != 0; wake++, asleep = take()) {
        if (KEPT == AWAKE) {
            sample(ticks += asleep);
            continue;
        }
        boot(asleep, wake % SAVING == 0);
        if (KEPT == IN_FLASH) {
            memset(&state, (int)(wake & 0xFF), sizeof state);
        } else if (wake % SAVING == 0) {
            /* A brownout may spoil a single bit. */
            ((uint8_t *)&state)[sizeof state - 1 - wake % (MODEL_STATE_SIZE - 4)] ^= 1;
        }
    }
    give(cold_boots);
    if (KEPT != AWAKE && model_wake(&state) != MODEL_OK) {
        model_store store = {flash, 0, sizeof flash, 1, 4, PAGE, read_flash, write_flash, erase_flash, 0, 0};
        (void)model_store_restore(&store, &state);
    }
    (void)model_save(&state, words, sizeof words);
    for (size_t i = 0; i < MODEL_SAVE_SIZE / 4; i++) {
        give(words[i]);
    }
}
