/* Written by `tinytd export`: start-up code that runs the example on a Cortex-M in QEMU, with
 * newlib's input and output going to the host by semihosting. Your firmware has its own, and needs
 * neither this file nor qemu-arm.ld. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern char data_image[], data_start[], data_end[], bss_start[], bss_end[], _stack_start[];

int main(void);
void initialise_monitor_handles(void);
void reset(void);

void reset(void)
{
#ifdef __ARM_FP
    /* The FPU is off after a reset: open coprocessors 10 and 11 in CPACR. */
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20;
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    initialise_monitor_handles();
    exit(main());
}

static void fault(void)
{
    _Exit(EXIT_FAILURE);
}

static const struct {
    void *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors __attribute__((section(".vectors"), used)) = {_stack_start, reset, fault, fault};
