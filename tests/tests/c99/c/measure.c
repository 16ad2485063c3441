/* Firmware that does no arithmetic of its own, to measure an export by. It gives the bytes of its
 * state, and the most stack that the calls of a short life took. MEASURED says which calls it has. */

#include "board.h"
#include "model_store.h"

#define PAINT 0xC5AA5C55u

extern uint32_t bss_end[];

static model_state state;
static union {
    uint32_t words[MODEL_INPUTS];
    float readings[MODEL_INPUTS];
} row;

void play(void)
{
    volatile uint32_t *top, *word;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    /* The calls that read the script take less stack than the model's. */
    for (word = bss_end; word < top; word++) {
        *word = PAINT;
    }
#if MEASURED >= 1
    model_self_test(&state);
    model_init(&state);
#endif
    while (take() != 0) {
        uint32_t ticks = take();
        for (int i = 0; i < MODEL_INPUTS; i++) {
            row.words[i] = take();
        }
#if MEASURED >= 1
        static float answers[MODEL_ANSWERS];
        model_observe(&state, row.readings, ticks, answers);
#else
        (void)ticks;
#endif
    }
#if MEASURED >= 1
    model_terminate(&state);
    model_gap(&state);
#endif
#if MEASURED >= 2
    model_save(&state, 0, 0);
    model_load(&state, &row, 0);
#endif
#if MEASURED >= 3
    model_store_save(0, &state);
    model_store_restore(0, &state);
#endif
    for (word = bss_end; *word == PAINT; word++) {
    }
    give(sizeof state);
    give((uint32_t)(top - word) * 4);
}
