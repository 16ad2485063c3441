/* Saves and loads a state, and leaves what it learned in saved.tinytd. other is another model. */

#include <string.h>

#include "check.h"
#include "model.h"
#include "other.h"

static model_state state, copy;
static other_state stranger;
static uint8_t bytes[MODEL_SAVE_SIZE + OTHER_SAVE_SIZE], again[MODEL_SAVE_SIZE];

static void live(model_state *s, uint32_t from, uint32_t to)
{
    for (uint32_t row = from; row < to; row++) {
        float readings[MODEL_INPUTS];
        for (uint32_t i = 0; i < MODEL_INPUTS; i++) {
            readings[i] = (float)(row % (7 + i)) / 8.0f;
        }
        CHECK(model_observe(s, readings, 10 * row, NULL) == MODEL_OK);
    }
}

static void check_refusal(size_t size, int status)
{
    model_state before = copy;
    CHECK(model_load(&copy, bytes, size) == status);
    CHECK(memcmp(&before, &copy, sizeof copy) == 0);
}

/* Gives each byte once, and fails halfway through the second reading. */
static int get_once(void *reads, uint32_t offset)
{
    return ++*(uint32_t *)reads < MODEL_SAVE_SIZE + MODEL_STATE_SIZE / 2 ? bytes[offset] : -1;
}

static int put_next(void *count, uint8_t byte)
{
    again[(*(uint32_t *)count)++] = byte;
    return 0;
}

static int get_again(void *unused, uint32_t offset)
{
    (void)unused;
    CHECK(offset < MODEL_STATE_SIZE);
    return again[offset];
}

int main(void)
{
    CHECK(other_self_test(&stranger) == OTHER_OK && model_self_test(&copy) == MODEL_OK);
    model_init(&state);
    CHECK(memcmp(&state, &copy, sizeof copy) == 0);
    live(&state, 0, 500);
    CHECK(model_save(&state, bytes, MODEL_SAVE_SIZE - 1) == MODEL_TOO_SMALL && bytes[0] == 0);
    CHECK(model_save(&state, bytes, sizeof bytes) == MODEL_OK);
    FILE *file = fopen("saved.tinytd", "wb");
    CHECK(fwrite(bytes, MODEL_SAVE_SIZE, 1, file) == 1 && fclose(file) == 0);

    for (size_t at = 0; at < MODEL_SAVE_SIZE; at++) {
        check_refusal(at, MODEL_CORRUPT);
        bytes[at] ^= (uint8_t)(1 << at % 8);
        check_refusal(MODEL_SAVE_SIZE, MODEL_CORRUPT);
        bytes[at] ^= (uint8_t)(1 << at % 8);
    }
    uint32_t reads = 0;
    model_state factory = copy;
    CHECK(model_read(&copy, get_once, &reads, MODEL_SAVE_SIZE) == MODEL_IO_FAILED);
    CHECK(memcmp(&factory, &copy, sizeof copy) == 0);

    /* A save and a load in the middle of a life change nothing. */
    CHECK(model_load(&copy, bytes, sizeof bytes) == MODEL_OK);
    live(&state, 500, 1000);
    live(&copy, 500, 1000);
    CHECK(model_save(&state, bytes, sizeof bytes) == MODEL_OK);
    CHECK(model_save(&copy, again, sizeof again) == MODEL_OK);
    CHECK(memcmp(bytes, again, sizeof again) == 0);

    /* The state alone is the end of the file. */
    uint32_t count = 0;
    CHECK(model_write_state(&state, put_next, &count) == MODEL_OK && count == MODEL_STATE_SIZE);
    CHECK(memcmp(again, bytes + MODEL_SAVE_SIZE - count, count) == 0);
    model_init(&copy);
    again[count / 2] ^= 1;
    CHECK(model_read_state(&copy, get_again, NULL) == MODEL_CORRUPT);
    again[count / 2] ^= 1;
    CHECK(model_read_state(&copy, get_again, NULL) == MODEL_OK);
    CHECK(model_save(&copy, again, sizeof again) == MODEL_OK && memcmp(bytes, again, sizeof again) == 0);

    CHECK(other_save(&stranger, bytes, sizeof bytes) == OTHER_OK);
    check_refusal(OTHER_SAVE_SIZE, MODEL_WRONG_MODEL);
    return 0;
}
