/* The firmware of a device that lives through what life/story.rs draws. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "model.h"

static model_state state;
static unsigned char checkpoint[MODEL_SAVE_SIZE];

static float take_float(void)
{
    uint32_t word = take();
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

static void observe(void)
{
    float readings[MODEL_INPUTS], answers[MODEL_ANSWERS] = {0};
    uint32_t ticks = take(), words[MODEL_ANSWERS];
    for (int i = 0; i < MODEL_INPUTS; i++) {
        readings[i] = take_float();
    }
    give((uint32_t)model_observe(&state, readings, ticks, answers));
    memcpy(words, answers, sizeof words);
    for (int k = 0; k < MODEL_ANSWERS; k++) {
        give(words[k]);
    }
    float reward = take_float();
#ifdef HAS_SUMS
    (void)model_reward(&state, reward);
#else
    (void)reward;
#endif
}

static void set_clock(void)
{
    uint64_t time = (uint64_t)take() << 32;
    time |= take();
#ifdef HAS_PERIODS
    model_set_clock(&state, time, 0);
#endif
}

/* The checkpoint is a file, which outlasts an update. */
static void save(void)
{
    FILE *file = fopen("checkpoint.bin", "wb");
    (void)model_save(&state, checkpoint, sizeof checkpoint);
    if (fwrite(checkpoint, sizeof checkpoint, 1, file) != 1 || fclose(file) != 0) {
        abort();
    }
}

static void restore(void)
{
    FILE *file = fopen("checkpoint.bin", "rb");
    size_t size = fread(checkpoint, 1, sizeof checkpoint, file);
    model_init(&state);
    if (fclose(file) != 0 || model_load(&state, checkpoint, size) != MODEL_OK) {
        abort();
    }
}

/* Between two samples, with its RAM kept or lost. */
static void sleep_deeply(bool keeps_ram)
{
    if (!keeps_ram) {
        (void)model_save(&state, checkpoint, sizeof checkpoint);
    }
    model_sleep(&state);
    if (!keeps_ram) {
        memset(&state, 0xA5, sizeof state);
    }
    if (model_wake(&state) != MODEL_OK && (keeps_ram || model_load(&state, checkpoint, sizeof checkpoint) != MODEL_OK)) {
        abort();
    }
}

void play(void)
{
    for (uint32_t call = take(); call != 0; call = take()) {
        if (call == 1) {
            observe();
        } else if (call == 2) {
            set_clock();
        } else if (call == 3) {
            save();
        } else if (call == 4) {
            restore();
            model_gap(&state);
        } else if (call == 5) {
            model_init(&state);
        } else {
            sleep_deeply(call == 6);
        }
    }
}
