/* Keeps a model in an ATmega328P's EEPROM, and gives whether it came back. */

#include <avr/eeprom.h>

#include "board.h"
#include "model.h"

static model_state state;

static int put(void *next, uint8_t byte)
{
    eeprom_update_byte((*(uint8_t **)next)++, byte);
    return 0;
}

static int get(void *unused, uint32_t offset)
{
    (void)unused;
    return eeprom_read_byte((const uint8_t *)(uint16_t)offset);
}

void play(void)
{
    uint8_t *next = NULL;
    model_init(&state);
    state.common.counters.refused = 77;
    give((uint32_t)WRITE(&state, put, &next));
    model_init(&state);
    give((uint32_t)model_read_state(&state, get, NULL));
    give(model_health(&state)->refused);
}
