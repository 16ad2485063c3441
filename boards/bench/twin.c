/* Gives the Rust a way into the C99 exports, whose states it cannot lay out. */
#include "heads_1/heads_1.h"
#include "heads_4/heads_4.h"
#include "td_relu/td_relu.h"
#include "td_tanh/td_tanh.h"

#define SUBJECT(name, NAME)                                                                        \
    static name##_state name;                                                                      \
    void bench_start_##name(void) { name##_init(&name); }                                          \
    int bench_observe_##name(const float *readings, float *first) {                                \
        float answers[NAME##_ANSWERS];                                                             \
        int status = name##_observe(&name, readings, 0, answers);                                  \
        *first = answers[0];                                                                       \
        return status;                                                                             \
    }

SUBJECT(heads_1, HEADS_1)
SUBJECT(heads_4, HEADS_4)

#define NETWORK(name)                                                                              \
    static name##_state name;                                                                      \
    void bench_start_##name(void) { name##_init(&name); }                                          \
    float bench_step_##name(const float *features, float reward) {                                 \
        float answer = 0.0f;                                                                       \
        name##_observe(&name, features, 0, &answer);                                               \
        name##_reward(&name, reward);                                                              \
        return answer;                                                                             \
    }

NETWORK(td_relu)
NETWORK(td_tanh)
