/* Feeds the raw rows of rows.bin to an exported model. It writes the answers to values.bin, followed
 * by the stack that it took. If WHOLE is 1 it also runs the self-test, writes intervals and surprise,
 * and saves a checkpoint to flash.bin. The firmware `bare` and `replay` do the same in Rust. It uses
 * no stdio, so that its size is nearly all tinytd's. */

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "model.h"

#define PAINT 0xC5ACCE55u
#define PAINTED_WORDS 1000
#define ERASE_SIZE 1024

static unsigned char buffer[MODEL_BUFFER_SIZE];
static int values;

static void require(int holds)
{
    if (!holds) {
        _exit(1);
    }
}

static void put(const void *word)
{
    require(write(values, word, 4) == 4);
}

/* A file on the host stands in for flash. The context points to its descriptor. */

static int flash_read(void *context, uint32_t address, uint8_t *bytes, uint32_t size)
{
    int file = *(int *)context;
    return lseek(file, address, SEEK_SET) < 0 || read(file, bytes, size) != (ssize_t)size;
}

static int flash_write(void *context, uint32_t address, const uint8_t *bytes, uint32_t size)
{
    int file = *(int *)context;
    return lseek(file, address, SEEK_SET) < 0 || write(file, bytes, size) != (ssize_t)size;
}

static int flash_erase(void *context, uint32_t address)
{
    uint8_t erased[64];
    int failed = 0;
    memset(erased, 0xFF, sizeof erased);
    for (uint32_t done = 0; done < ERASE_SIZE; done += sizeof erased) {
        failed |= flash_write(context, address + done, erased, sizeof erased);
    }
    return failed;
}

__attribute__((noinline)) static void replay(void)
{
    tinytd *handle;
    require(!WHOLE || model_self_test(buffer, sizeof buffer) == TINYTD_OK);
    require(model_start(&handle, buffer, sizeof buffer) == TINYTD_OK);

    int rows = open("rows.bin", O_RDONLY);
    values = open("values.bin", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    struct {
        uint32_t ticks;
        float readings[MODEL_INPUTS];
    } row;
    while (read(rows, &row, sizeof row) == sizeof row) {
        float answers[MODEL_ANSWERS], low, high, surprise;
        require(tinytd_observe(handle, row.readings, MODEL_INPUTS, row.ticks, NULL) == TINYTD_OK);
        require(tinytd_answers(handle, answers, MODEL_ANSWERS) == TINYTD_OK);
        for (size_t index = 0; index < MODEL_ANSWERS; index++) {
            put(&answers[index]);
            if (WHOLE && tinytd_interval(handle, index, &low, &high) == TINYTD_OK) {
                put(&low);
                put(&high);
            }
        }
        if (WHOLE) {
            require(tinytd_surprise(handle, &surprise) == TINYTD_OK);
            put(&surprise);
        }
    }
    if (!WHOLE) {
        return;
    }

    int file = open("flash.bin", O_RDWR);
    const tinytd_flash flash = {
        .context = &file,
        .start = 0,
        .size = 128 * 1024,
        .read_size = 1,
        .write_size = 4,
        .erase_size = ERASE_SIZE,
        .read = flash_read,
        .write = flash_write,
        .erase = flash_erase,
    };
    /* The second save has the factory's state in it unless the restore works. */
    require(tinytd_checkpoint_save(handle, &flash, NULL) == TINYTD_OK);
    require(model_start(&handle, buffer, sizeof buffer) == TINYTD_OK);
    require(tinytd_checkpoint_restore(handle, &flash, NULL) == TINYTD_OK);
    require(tinytd_checkpoint_save(handle, &flash, NULL) == TINYTD_OK);

    /* The other calls that firmware makes, for the flash and the stack that they take. */
    tinytd_counters counters;
    tinytd_reward(handle, 1.0f);
    tinytd_importance_ratio(handle, 1.0f);
    tinytd_terminate(handle);
    tinytd_gap(handle);
    tinytd_begin_series(handle);
    tinytd_set_clock(handle, 1, 1);
    tinytd_set_learning(handle, false);
    require(tinytd_health(handle, &counters) == TINYTD_OK);
}

int main(void)
{
    /* Paint the stack below this frame, and see how much of the paint is left afterwards. */
    volatile uint32_t *top = __builtin_frame_address(0);
    volatile uint32_t *bottom = top - PAINTED_WORDS, *word;
    for (word = bottom; word < top - 32; word++) {
        *word = PAINT;
    }
    replay();
    for (word = bottom; *word == PAINT; word++) {
    }
    require(word > bottom);

    uint32_t used = (uint32_t)(top - word) * sizeof *word;
    put(&used);
    return 0;
}
