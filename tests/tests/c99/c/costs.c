/* The player, timed on a Cortex-M0. All that it gives is the timer's ticks in each call of observe, or
 * with TIMES_WHAT_IF in each what-if that has answers. QEMU advances the timer by the instruction. */

#include "board.h"
#include "model.h"

#define TIMER(offset) (*(volatile uint32_t *)(0x40008000 + (offset)))

static void start_timer(void)
{
    TIMER(0x508) = 3; /* 32 bits */
    TIMER(0x510) = 0; /* 16 MHz */
    TIMER(0x000) = 1; /* start */
    TIMER(0x040) = 1; /* capture */
}

static int stop_timer(int status, bool counts)
{
    TIMER(0x044) = 1;
    if (counts) {
        give(TIMER(0x544) - TIMER(0x540));
    }
    return status;
}

#ifdef TIMES_WHAT_IF
static int stop_if_answered(int status)
{
    return stop_timer(status, status == MODEL_OK);
}
#define model_what_if(...) (start_timer(), stop_if_answered(model_what_if(__VA_ARGS__)))
#else
#define model_observe(...) (start_timer(), stop_timer(model_observe(__VA_ARGS__), true))
#endif

#define give ignore
#include "player.c"

void ignore(uint32_t word)
{
    (void)word;
}
