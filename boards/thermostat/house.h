/* A made-up house: air, walls and a radiator that lags, under weather that wanders. */

#include <stdbool.h>
#include <stdint.h>

#define STEP_MINUTES 5
#define DAY_MINUTES (24 * 60)

/* Comfort is wanted from six in the morning until ten at night. */
#define WAKING (6 * 60)
#define BEDTIME (22 * 60)
#define COMFORT 21.0f

typedef struct {
    float air, walls, radiator, weather, guests, outside;
    uint32_t minutes, random;
} House;

House house_new(uint32_t seed);

/* Lets a step pass. */
void house_step(House *house, bool heater);

/* What the room's sensor reads. */
float house_room(House *house);

/* An ordinary thermostat, which keeps COMFORT by day and 17 degrees by night. */
bool by_the_clock(uint32_t minutes, float room, bool heater);
