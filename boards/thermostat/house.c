#include "house.h"

/* A random number from -1 to 1. */
static float draw(House *house)
{
    house->random = house->random * 1664525u + 1013904223u;
    return (float)(house->random >> 8) / 8388608.0f - 1.0f;
}

House house_new(uint32_t seed)
{
    House house = {19.0f, 17.5f, 19.0f, 0.0f, 0.0f, 3.0f, 0, seed};
    return house;
}

void house_step(House *house, bool heater)
{
    for (int i = 0; i < STEP_MINUTES; i++) {
        /* The air outside is coldest at three in the night, and warmest at three in the afternoon. */
        float phase = (float)((house->minutes++ + 21 * 60) % DAY_MINUTES) / DAY_MINUTES;
        float warmth = 16.0f * phase * phase * (1.0f - phase) * (1.0f - phase);
        house->weather = 0.9997f * house->weather + 0.12f * draw(house);
        house->guests = 0.98f * house->guests + 25.0f * draw(house);
        house->outside = 2.0f + 6.0f * warmth + house->weather;

        /* Flows are in watts, and capacities in watt minutes a degree. */
        float given = 240.0f * (house->radiator - house->air);
        float stored = 600.0f * (house->air - house->walls);
        float leaked = 60.0f * (house->air - house->outside);
        house->air += (given - stored - leaked + 150.0f + house->guests) / 40e3f;
        house->walls += (stored - 100.0f * (house->walls - house->outside)) / 380e3f;
        house->radiator += ((heater ? 6000.0f : 0.0f) - given) / 5e3f;
    }
}

float house_room(House *house)
{
    return house->air + 0.05f * draw(house);
}

bool by_the_clock(uint32_t minutes, float room, bool heater)
{
    uint32_t time = minutes % DAY_MINUTES;
    float target = time >= WAKING && time < BEDTIME ? COMFORT : 17.0f;
    return room < target + (heater ? 0.3f : -0.3f);
}
