/* Plays script.bin on the host, and writes trace.bin. */

#include <stdio.h>
#include <stdlib.h>

#include "board.h"

static FILE *script, *trace;

uint32_t take(void)
{
    uint32_t word;
    if (fread(&word, sizeof word, 1, script) != 1) {
        exit(EXIT_FAILURE);
    }
    return word;
}

void give(uint32_t word)
{
    fwrite(&word, sizeof word, 1, trace);
}

int main(void)
{
#if defined(FLUSH_SUBNORMALS) && defined(__x86_64__)
    uint32_t control = 0x9FC0; /* MXCSR: flush results, and take inputs as zero */
    __asm__ volatile("ldmxcsr %0" : : "m"(control));
#elif defined(FLUSH_SUBNORMALS) && defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(UINT64_C(1) << 24));
#endif
    script = fopen("script.bin", "rb");
    trace = fopen("trace.bin", "wb");
    play();
    return fclose(script) | fclose(trace);
}
