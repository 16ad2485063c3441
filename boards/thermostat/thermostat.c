/* A thermostat that starts heating in time for six in the morning. It runs a week in the made-up house,
 * and fails if the room is over 0.3 degrees off on any morning. With -DTRACE it prints every step. */

#include <stdio.h>

#include "house.h"
#include "model.h"

static model_state state;

/* Whether the room would only just be warm in time, even with the heater on from now. */
static bool must_start(uint32_t minutes_left)
{
    float on = 1.0f, answers[MODEL_ANSWERS];
    if (model_what_if(&state, &on, answers, NULL, NULL) != MODEL_OK) {
        return false; /* the model cannot tell, so the ordinary thermostat decides */
    }
    return answers[MODEL_OUT_TIME] > 60.0f * (float)minutes_left;
}

int main(void)
{
    House house = house_new(2);
    bool heater = false, was_on_time = true;
    uint32_t started = 0;
    if (model_self_test(&state) != MODEL_OK) {
        return 1;
    }
    model_init(&state);
    while (house.minutes < 7 * DAY_MINUTES) {
        uint32_t time = house.minutes % DAY_MINUTES;
        float readings[MODEL_INPUTS], room = house_room(&house);
        readings[MODEL_IN_OUTSIDE] = house.outside;
        readings[MODEL_IN_HEATER] = heater; /* as it has been since the last call */
        readings[MODEL_IN_ROOM] = room;
        model_observe(&state, readings, house.minutes * 60000u, NULL);

        bool is_preheating = time < WAKING && must_start(WAKING - time);
        heater = is_preheating || by_the_clock(house.minutes, room, heater);

        started = time == 0 ? 0 : is_preheating && started == 0 ? time : started;
        if (time == WAKING) {
            was_on_time = was_on_time && house.air > COMFORT - 0.3f && house.air < COMFORT + 0.3f;
#ifndef TRACE
            printf("%4.1f C outside: heating from %02u:%02u, and %.2f C at six\n", house.outside,
                   (unsigned)started / 60, (unsigned)started % 60, house.air);
#endif
        }
#ifdef TRACE
        printf("%lu,%d,%.2f\n", (unsigned long)house.minutes, heater, house.air);
#endif
        house_step(&house, heater);
    }
    return !was_on_time;
}
