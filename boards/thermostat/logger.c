/* Prints three weeks of the house under its ordinary thermostat, as CSV. */

#include <stdio.h>

#include "house.h"

int main(void)
{
    House house = house_new(1);
    bool heater = false;
    puts("time(min),outside,heater,room");
    while (house.minutes < 21 * DAY_MINUTES) {
        float room = house_room(&house);
        heater = by_the_clock(house.minutes, room, heater);
        printf("%lu,%.1f,%d,%.2f\n", (unsigned long)house.minutes, house.outside, heater, room);
        house_step(&house, heater);
    }
    return 0;
}
