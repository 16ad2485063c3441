/* Gives `src/pipeline.rs` a way into the C99 exports, whose states it cannot lay out. */
#include "heads_1/heads_1.h"
#include "heads_4/heads_4.h"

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
