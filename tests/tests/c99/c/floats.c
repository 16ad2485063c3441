/* The export's own float routines, against the host's FPU. */

#define TINYTD_OWN_FLOAT
#include "model.c"

#include "check.h"

static uint32_t next(void)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

/* Runs of ones and zeros, which lead to ties and carries. */
static uint32_t digits(void)
{
    uint32_t runs = (UINT32_MAX >> next() % 32) ^ (UINT32_MAX >> next() % 32) ^ next() % 2;
    return (next() % 2 ? runs : next()) & 0x807FFFFF;
}

static bool is(uint32_t found, float expected)
{
    return expected != expected ? magnitude(from_bits(found)) > INFINITE : found == to_bits(expected);
}

static void check_pair(uint32_t a, uint32_t b)
{
    float x = from_bits(a), y = from_bits(b);
    CHECK(is(soft_add(a, b), x + y));
    CHECK(is(soft_subtract(a, b), x - y));
    CHECK(is(soft_multiply(a, b), x * y));
    CHECK(is(soft_divide(a, b), x / y));
    CHECK(soft_below(a, b) == (x < y) && soft_at_most(a, b) == (x <= y));
    CHECK(soft_above(a, b) == (x > y) && soft_at_least(a, b) == (x >= y));
    CHECK(soft_equal(a, b) == (x == y));
    CHECK(is(soft_from_whole(a), (float)a) && is(soft_from_whole(a >> b % 32), (float)(a >> b % 32)));
    CHECK(!(x > -1.0f && x < 4294967296.0f) || soft_to_whole(a) == (uint32_t)x);
}

int main(void)
{
    static const uint32_t edges[] = {0, 1, 0x400000, 0x7FFFFF, SIGN_BIT, SIGN_BIT | 1};
    for (uint32_t exponents = 0; exponents < 256 * 256; exponents++) {
        uint32_t a = exponents / 256 << 23, b = exponents % 256 << 23;
        for (int pair = 0; pair < 36; pair++) {
            check_pair(a | edges[pair / 6], b | edges[pair % 6]);
        }
        for (int turn = 0; turn < TURNS; turn++) {
            check_pair(a | digits(), b | digits());
            check_pair(a | digits(), a | digits());
        }
    }
    return 0;
}
