/* A user's program: reads rows of ticks and readings, and prints the answers. At the end it prints
 * what tells of misuse. */

#include <inttypes.h>
#include <stdio.h>

#include "model.h"

static model_state state;

int main(void)
{
    FILE *rows = fopen("rows.txt", "r");
    float readings[MODEL_INPUTS], answers[MODEL_ANSWERS];
    uint32_t ticks;
    if (rows == NULL || model_self_test(&state) != 0) {
        return 1;
    }
    model_init(&state);
    while (fscanf(rows, "%" SCNu32, &ticks) == 1) {
        for (int i = 0; i < MODEL_INPUTS; i++) {
            if (fscanf(rows, "%f", &readings[i]) != 1) {
                return 1;
            }
        }
#ifdef HAS_PERIODS
        if (model_health(&state)->clock_unset) {
            model_set_clock(&state, ticks, 0);
        }
#endif
        if (model_observe(&state, readings, ticks, answers) == 0) {
            for (int k = 0; k < MODEL_ANSWERS; k++) {
                printf("%.9g ", (double)answers[k]);
            }
        }
        printf("\n");
    }
    printf("%" PRIu32 " %" PRIu32 "\n", model_health(&state)->unfamiliar, model_health(&state)->odd_steps);
    return fclose(rows);
}
