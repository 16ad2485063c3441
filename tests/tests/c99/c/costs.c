/* The player, timed on a Cortex-M0. All that it gives is the timer's ticks in each call of observe,
 * which QEMU advances by the instruction. */

#include "board.h"
#include "model.h"

#define TIMER(offset) (*(volatile uint32_t *)(0x40008000 + (offset)))

static int timed_observe(model_state *state, const float *readings, uint32_t ticks, float *answers)
{
    TIMER(0x508) = 3; /* 32 bits */
    TIMER(0x510) = 0; /* 16 MHz */
    TIMER(0x000) = 1; /* start */
    TIMER(0x040) = 1; /* capture */
    int status = model_observe(state, readings, ticks, answers);
    TIMER(0x044) = 1;
    give(TIMER(0x544) - TIMER(0x540));
    return status;
}

#define model_observe timed_observe
#define give ignore
#include "player.c"

void ignore(uint32_t word)
{
    (void)word;
}
