/* An ATmega328P in simavr. It plays the script in script.h, and prints the trace in hexadecimal. */

#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>

#include "board.h"

static const uint32_t script[] PROGMEM = {
#include "script.h"
};

uint32_t take(void)
{
    static uint16_t next;
    return pgm_read_dword(&script[next++]);
}

static void print(uint8_t character)
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = character;
}

void give(uint32_t word)
{
    print('=');
    for (uint8_t place = 0; place < 8; place++, word <<= 4) {
        print((uint8_t)"0123456789abcdef"[word >> 28]);
    }
    print('\n');
}

int main(void)
{
    UCSR0B = 1 << TXEN0;
    play();
    cli(); /* simavr stops at a sleep that nothing can end */
    sleep_mode();
    return 0;
}
