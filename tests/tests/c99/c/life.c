/* The firmware of a device that lives through what life/story.rs draws. */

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

void play(void)
{
    for (uint32_t call = take(); call != 0; call = take()) {
        if (call == 1) {
            observe();
        } else if (call == 2) {
            set_clock();
        } else if (call == 3) {
            (void)model_save(&state, checkpoint, sizeof checkpoint);
        } else {
            model_init(&state);
            if (call == 4 && model_load(&state, checkpoint, sizeof checkpoint) == MODEL_OK) {
                model_gap(&state);
            }
        }
    }
}
