/* A bare Cortex-M or RV32 in QEMU. It plays script.bin and writes trace.bin, by semihosting. */

#include "board.h"

enum { OPEN = 1, WRITE = 5, READ = 6, EXIT = 0x18 };
enum { STOPPED = 0x20026, FAILED = 0x20023 };

extern uint32_t bss_start[], bss_end[], stack_top[];

static uintptr_t script, trace;

static uintptr_t call_host(uintptr_t operation, uintptr_t argument)
{
#ifdef __riscv
    register uintptr_t first __asm__("a0") = operation, second __asm__("a1") = argument;
    __asm__ volatile(".balign 16\n .option push\n .option norvc\n"
                     "slli zero, zero, 0x1f\n ebreak\n srai zero, zero, 7\n .option pop"
                     : "+r"(first) : "r"(second) : "memory");
#else
    register uintptr_t first __asm__("r0") = operation, second __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(first) : "r"(second) : "memory");
#endif
    return first;
}

static uintptr_t call_with(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c)
{
    uintptr_t block[3] = {a, b, c};
    return call_host(operation, (uintptr_t)block);
}

static void fault(void)
{
    call_host(EXIT, FAILED);
}

uint32_t take(void)
{
    uint32_t word = 0;
    if (call_with(READ, script, (uintptr_t)&word, sizeof word) != 0) {
        fault();
    }
    return word;
}

void give(uint32_t word)
{
    call_with(WRITE, trace, (uintptr_t)&word, sizeof word);
}

/* Not part of start, which would then save the FPU's registers before it is on. */
__attribute__((noinline)) static void run(void)
{
    script = call_with(OPEN, (uintptr_t) "script.bin", 1, 10);
    trace = call_with(OPEN, (uintptr_t) "trace.bin", 5, 9);
    play();
    call_host(EXIT, STOPPED);
}

__attribute__((used)) void start(void)
{
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* CPACR: switch the FPU on */
    __asm__ volatile("dsb\n isb" ::: "memory");
#ifdef FLUSH_SUBNORMALS
    __asm__ volatile("vmsr fpscr, %0" : : "r"(1u << 24));
#endif
#elif defined(__riscv_flen)
    __asm__ volatile("csrs mstatus, %0" : : "r"(1u << 13)); /* switch the FPU on */
#endif
    for (volatile uint32_t *word = bss_start; word < bss_end; word++) {
        *word = 0;
    }
    run();
}

#ifdef __riscv
__asm__(".pushsection .vectors, \"ax\"\n la sp, stack_top\n tail start\n .popsection");
#else
static const struct {
    void *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors __attribute__((section(".vectors"), used)) = {stack_top, start, fault, fault};
#endif
