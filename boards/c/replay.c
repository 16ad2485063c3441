/* Feeds the raw rows of rows.bin to an exported model. It writes each prediction to values.bin, a
 * checkpoint to flash.bin, and the stack that it took to stack.bin. The firmware `replay` does the
 * same in Rust. It uses no stdio, so that its size is nearly all tinytd's. */

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "model.h"

#define PAINT 0xC5ACCE55u
#define PAINTED_WORDS 1000
#define ERASE_SIZE 1024

static unsigned char buffer[MODEL_BUFFER_SIZE];

static void require(int holds)
{
    if (!holds) {
        _exit(1);
    }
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
    require(model_self_test(buffer, sizeof buffer) == TINYTD_OK);
    require(model_start(&handle, buffer, sizeof buffer) == TINYTD_OK);

    int rows = open("rows.bin", O_RDONLY);
    int values = open("values.bin", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    struct {
        uint32_t ticks;
        float readings[MODEL_INPUTS];
    } row;
    while (read(rows, &row, sizeof row) == sizeof row) {
        float value;
        require(tinytd_observe(handle, row.readings, MODEL_INPUTS, row.ticks, &value) == TINYTD_OK);
        require(write(values, &value, sizeof value) == sizeof value);
    }

    int file = open("flash.bin", O_RDWR);
    const tinytd_flash flash = {
        .context = &file,
        .start = 0,
        .size = 32 * 1024,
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
    int file = open("stack.bin", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    return write(file, &used, sizeof used) != sizeof used;
}
