/* Uses the functions that both Rust's runtime and the C libraries define, beside a model. Whichever
 * copies the linker takes, both sides must still get the right answers. */

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model.h"

static unsigned char buffer[MODEL_BUFFER_SIZE];

/* Volatile, so that the compiler calls the libraries and does not work the answers out itself. */
static volatile float one = 1.0f;
static volatile double third = 1.0 / 3.0;
static volatile uint64_t large = 1000000000000u;
static volatile size_t length = 4;

int main(void)
{
    char text[32] = "abcd";
    memmove(text + 1, text, length);
    memcpy(text + 5, text, length);
    memset(text + 9, '-', length);
    snprintf(text + 13, sizeof text - 13, "%.3f", (double)expf(one));
    int right = strcmp(text, "aabcdaabc----2.718") == 0;
    right &= fmodf(7.5f * one, 2.0f) == 1.5f && sqrtf(4.0f * one) == 2.0f && floor(third * 10) == 3;
    right &= large / (uint64_t)(7 * one) == 142857142857u && (uint64_t)((float)large) > large / 2;

    /* A float that is passed by value arrives whole only if the two sides' ABIs agree. */
    tinytd *handle;
    right &= model_self_test(buffer, sizeof buffer) == TINYTD_OK;
    right &= model_start(&handle, buffer, sizeof buffer) == TINYTD_OK;
    right &= tinytd_importance_ratio(handle, one) == TINYTD_OK;
    right &= tinytd_importance_ratio(handle, -one) == TINYTD_NEGATIVE_RATIO;
    return !right;
}
