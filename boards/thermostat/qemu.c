/* The vector table of QEMU's micro:bit: the top of its RAM, and newlib's start-up code. */

extern void _start(void);

__attribute__((section(".vectors"), used)) static const struct {
    unsigned long stack;
    void (*reset)(void);
} vectors = {0x20004000, _start};
