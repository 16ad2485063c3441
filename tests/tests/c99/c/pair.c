/* Firmware with two models and floats of its own. It gives both self-tests' results, and a product. */

#include "board.h"
#include "model.h"
#include "other.h"

static model_state first;
static other_state second;

volatile union {
    float value;
    uint32_t bits;
} own;

void play(void)
{
    give((uint32_t)model_self_test(&first));
    give((uint32_t)other_self_test(&second));
    own.value = 1.5f;
    own.value = own.value * own.value;
    give(own.bits);
}
