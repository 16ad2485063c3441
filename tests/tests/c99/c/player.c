/* Plays the calls of script.rs on an export, and gives all that comes back. */

#include <string.h>

#include "board.h"
#include "model.h"

static model_state state;
static model_history other;

static float take_float(void)
{
    uint32_t word = take();
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

static void give_float(float value)
{
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    give(word);
}

static void observe(void)
{
    static float readings[MODEL_INPUTS], answers[MODEL_ANSWERS];
    uint32_t ticks = take();
    for (int i = 0; i < MODEL_INPUTS; i++) {
        readings[i] = take_float();
    }
    int refused = model_observe(&state, readings, ticks, answers) == MODEL_REFUSED;
    give((uint32_t)refused);
    if (refused) {
        return;
    }
    for (int k = 0; k < MODEL_ANSWERS; k++) {
        give_float(answers[k]);
    }
#ifdef HAS_INTERVALS
    static float low[MODEL_ANSWERS], high[MODEL_ANSWERS];
    model_intervals(&state, low, high);
    for (int k = 0; k < MODEL_ANSWERS; k++) {
        give_float(low[k]);
        give_float(high[k]);
    }
#endif
    give_float(model_surprise(&state));
#ifdef MODEL_ACTIONS
#ifndef MODEL_REPLIES
#define MODEL_REPLIES 1
#endif
    static float values[MODEL_ACTIONS * MODEL_REPLIES];
    model_action_values(&state, values);
    for (int i = 0; i < MODEL_ACTIONS * MODEL_REPLIES; i++) {
        give_float(values[i]);
    }
#endif
#if defined(MODEL_ACTIONS) && defined(HAS_PAPERS)
    model_policy(&state, values);
    for (int i = 0; i < MODEL_ACTIONS; i++) {
        give_float(values[i]);
    }
#endif
}

#ifdef MODEL_IFS
static void what_if(void)
{
    static float actions[MODEL_IFS], answers[MODEL_ANSWERS], low[MODEL_ANSWERS], high[MODEL_ANSWERS];
    for (int i = 0; i < MODEL_IFS; i++) {
        actions[i] = take_float();
    }
    for (int k = 0; k < MODEL_ANSWERS; k++) {
        answers[k] = low[k] = high[k] = 0.0f;
    }
    int status = model_what_if(&state, actions, answers, low, high);
    give(status == MODEL_OK);
    give(status == MODEL_UNKNOWN);
    for (int k = 0; k < MODEL_ANSWERS; k++) {
        give_float(answers[k]);
        give_float(low[k]);
        give_float(high[k]);
    }
}
#endif

static void set_clock(void)
{
    uint64_t times[2];
    for (int i = 0; i < 2; i++) {
        times[i] = (uint64_t)take() << 32;
        times[i] |= take();
    }
#ifdef HAS_PERIODS
    model_set_clock(&state, times[0], times[1]);
#endif
}

/* Gives some of the words of a saved model. */
typedef struct {
    uint32_t offset, from, to, word;
} Window;

static int put(void *context, uint8_t byte)
{
    Window *window = (Window *)context;
    window->word = window->word >> 8 | (uint32_t)byte << 24;
    if (++window->offset % 4 == 0 && window->offset > window->from && window->offset <= window->to) {
        give(window->word);
    }
    return 0;
}

void play(void)
{
    give((uint32_t)model_self_test(&state));
    for (uint32_t call = take(); call != 0; call = take()) {
        switch (call) {
        case 1:
            observe();
            break;
#ifdef HAS_SUMS
        case 2:
            give((uint32_t)model_reward(&state, take_float()));
            break;
#endif
#ifdef HAS_OFF_POLICY
        case 3:
            give((uint32_t)model_importance_ratio(&state, take_float()));
            break;
#endif
#ifdef MODEL_IFS
        case 22:
            what_if();
            break;
#endif
        case 4:
            model_gap(&state);
            break;
        case 5:
            model_terminate(&state);
            break;
        case 6:
            model_begin_series(&state);
            break;
        case 7:
            model_swap_history(&state, &other);
            break;
        case 8:
            set_clock();
            break;
        case 10: {
            uint32_t action = take();
#if defined(MODEL_ACTIONS) && defined(HAS_LEARNING)
            if (model_health(&state)->learning) {
                give((uint32_t)model_action(&state, action));
            }
#endif
            (void)action;
            break;
        }
#ifdef HAS_CONTROL
        case 20: {
            uint32_t action = UINT32_MAX;
            (void)model_choose(&state, take(), &action);
            give(action);
            break;
        }
        case 21: {
            float share = take_float();
            uint32_t seed = take();
#ifdef HAS_LEARNING
            if (model_health(&state)->learning) {
                give((uint32_t)model_set_exploration(&state, share));
                model_seed(&state, seed);
            }
#endif
            (void)share, (void)seed;
            break;
        }
#endif
        default:
#ifdef HAS_LEARNING
            model_set_learning(&state, take() != 0);
#else
            (void)take();
#endif
        }
    }
    Window window = {0, 0, 0, 0};
    window.from = MODEL_SAVE_SIZE - 4 - 4 * take();
    window.to = window.from + 4 * take();
    model_write(&state, put, &window);
}
