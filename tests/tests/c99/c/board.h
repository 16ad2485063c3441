/* What the player needs of the machine that it runs on. */

#include <stdint.h>

/* Runs the script. */
void play(void);
/* The script's next word. */
uint32_t take(void);
/* Adds a word to the trace. */
void give(uint32_t word);
