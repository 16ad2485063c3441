/* The store on a strict NOR flash that loses power at any word or erase. It leaves a dump of three
 * saves in dump.bin. */

#include <string.h>

#include "check.h"
#include "model_store.h"

#define BLOCK 256u
#define SIZE (2 * BLOCK * (MODEL_CHECKPOINT_SIZE / BLOCK + 1))
#define START 0x8000u
#define NEVER UINT32_MAX

typedef enum { ORDINARY, ECC, ERASED_TO_ZERO } Cells;

static struct flash {
    Cells cells;
    uint32_t word;
    uint8_t bytes[SIZE];
    bool torn[SIZE], writable[SIZE];
    uint32_t power;             /* how many more words can be written, or blocks erased */
    uint32_t reads, outage[2];  /* the reads that fail, by their count */
    uint32_t hidden[2];         /* reads fail while they touch these bytes */
    uint32_t worn;              /* a byte that takes nothing */
} flash;

static model_state state;
static model_store store;

/* Changes some bytes, or only some of their bits if the power goes now. */
static int change(uint32_t at, const uint8_t *bytes, uint32_t size, bool erases)
{
    bool cut = flash.power == 0;
    flash.power -= !cut;
    for (uint32_t i = at; i < at + size; i++) {
        CHECK(erases || flash.writable[i]);
        /* A cut erase leaves the start of its block, and so a header, as it was. */
        unsigned reached = !cut ? 0xFF : erases && i < at + 16 ? 0 : i * 157;
        unsigned value = erases ? (flash.cells == ERASED_TO_ZERO ? 0 : 0xFF) : bytes[i - at];
        value ^= i == flash.worn;
        flash.bytes[i] = (uint8_t)((value & reached) | (flash.bytes[i] & ~reached));
        flash.torn[i] = cut;
        flash.writable[i] = erases && !cut;
    }
    return cut;
}

static uint32_t locate(uint32_t address, uint32_t size, uint32_t unit)
{
    CHECK(address >= START && address + size <= START + SIZE);
    CHECK(size > 0 && address % unit == 0 && size % unit == 0);
    return address - START;
}

static int read_flash(void *context, uint32_t address, uint8_t *bytes, uint32_t size)
{
    uint32_t at = locate(address, size, store.read_size), count = flash.reads++;
    bool fails = (flash.cells == ECC && memchr(flash.torn + at, true, size) != NULL) ||
                 (count >= flash.outage[0] && count < flash.outage[1]) ||
                 (at < flash.hidden[1] && at + size > flash.hidden[0]);
    CHECK(context == &flash);
    fails ? memset(bytes, 0x5A, size) : memcpy(bytes, flash.bytes + at, size);
    return fails;
}

static int write_flash(void *context, uint32_t address, const uint8_t *bytes, uint32_t size)
{
    uint32_t at = locate(address, size, flash.word);
    CHECK(context == &flash && (uintptr_t)bytes % 4 == 0);
    for (uint32_t done = 0; done < size; done += flash.word) {
        if (change(at + done, bytes + done, flash.word, false) != 0) {
            return -1;
        }
    }
    return 0;
}

static int erase_flash(void *context, uint32_t address)
{
    CHECK(context == &flash);
    return change(locate(address, BLOCK, BLOCK), NULL, BLOCK, true);
}

static void reboot(void)
{
    model_store fresh = {&flash, START, SIZE, flash.cells == ECC ? flash.word : 1, flash.word, BLOCK,
                         read_flash, write_flash, erase_flash, 0, 0};
    store = fresh;
    flash.power = NEVER;
    flash.reads = flash.outage[1] = flash.hidden[1] = 0;
    model_init(&state);
}

/* Saves a state that is known by its count of refusals. */
static int save(uint32_t mark)
{
    state.common.counters.refused = mark;
    return model_store_save(&store, &state);
}

/* The mark of the state that a reboot finds, or 0 for none. */
static uint32_t restored(void)
{
    reboot();
    int status = model_store_restore(&store, &state);
    CHECK(status == MODEL_OK || status == MODEL_EMPTY || status == MODEL_CORRUPT);
    return status == MODEL_OK ? model_health(&state)->refused : 0;
}

static void prepare(Cells cells, uint32_t word, uint32_t saves)
{
    memset(&flash, 0, sizeof flash);
    memset(flash.bytes, cells == ERASED_TO_ZERO ? 0 : 0xFF, SIZE);
    flash.cells = cells, flash.word = word, flash.worn = NEVER;
    reboot();
    CHECK(model_store_restore(&store, &state) == MODEL_EMPTY);
    for (uint32_t mark = 1; mark <= saves; mark++) {
        CHECK(save(mark) == MODEL_OK && store.sequence == mark);
    }
}

/* Cuts a save at every point, then the next one, and then saves cleanly. */
static void cut_power(Cells cells, uint32_t word, uint32_t saves)
{
    uint32_t points = SIZE / 2 / BLOCK + (MODEL_CHECKPOINT_SIZE + word - 1) / word;
    for (uint32_t cut = 0; cut < points; cut++) {
        prepare(cells, word, saves);
        uint32_t last = saves;
        for (uint32_t mark = 10; mark < 12; mark++) {
            flash.power = mark == 10 ? cut : cut * 7 % points;
            CHECK(save(mark) == MODEL_IO_FAILED);
            uint32_t found = restored();
            CHECK(found == last || found == mark);
            last = found;
        }
        flash.power = points;
        CHECK(save(12) == MODEL_OK && restored() == 12);
    }
}

/* No read error that passes gets the newest save erased, even if the power then goes. */
static void lose_reads(uint32_t saves)
{
    for (uint32_t first = 0; first < SIZE / 64; first++) {
        for (uint32_t length = 1; length < 70; length += 1 + length / 3) {
            prepare(ECC, 8, saves);
            reboot();
            flash.outage[0] = first, flash.outage[1] = first + length, flash.power = 1;
            CHECK(save(10) == MODEL_IO_FAILED && restored() == saves);
        }
    }
    /* Nor does one that lasts, once that save is known. */
    prepare(ECC, 8, saves);
    flash.hidden[0] = (store.slot - 1) * SIZE / 2, flash.hidden[1] = flash.hidden[0] + SIZE / 2;
    flash.power = 1;
    CHECK(save(10) == MODEL_IO_FAILED && restored() == saves);
}

static void clear(uint32_t saves)
{
    for (uint32_t cut = 0; cut <= SIZE / BLOCK; cut++) {
        prepare(ORDINARY, 4, saves);
        flash.power = cut;
        bool cleared = model_store_clear(&store) == MODEL_OK;
        uint32_t found = restored();
        CHECK(cleared == (cut == SIZE / BLOCK) && (found == 0 || (found == saves && !cleared)));
    }
    CHECK(model_store_restore(&store, &state) == MODEL_EMPTY);
}

static void refuse(void)
{
    prepare(ORDINARY, 4, 1);
    flash.worn = SIZE / 2 + 100;
    CHECK(save(2) == MODEL_WORN && restored() == 1);
    store.size = 2 * BLOCK;
    CHECK(save(2) == MODEL_TOO_SMALL);
    uint32_t *fields[] = {&store.start, &store.size, &store.read_size, &store.write_size, &store.erase_size};
    for (size_t field = 0; field < 5; field++) {
        for (uint32_t value = field == 0 ? 3 : 0; value <= 3; value += 3) {
            reboot();
            *fields[field] = value;
            CHECK(save(2) == MODEL_BAD_REGION && model_store_clear(&store) == MODEL_BAD_REGION);
            CHECK(model_store_restore(&store, &state) == MODEL_BAD_REGION);
        }
    }
    CHECK(restored() == 1);
}

int main(void)
{
    for (uint32_t saves = 0; saves <= 3; saves++) {
        cut_power(ORDINARY, 4, saves);
        cut_power(ECC, 8, saves);
        cut_power(ECC, 32, saves);
        cut_power(ERASED_TO_ZERO, 4, saves);
    }
    for (uint32_t saves = 1; saves <= 3; saves++) {
        lose_reads(saves);
        clear(saves);
    }
    refuse();
    prepare(ORDINARY, 1, 3);
    FILE *file = fopen("dump.bin", "wb");
    CHECK(fwrite(flash.bytes, SIZE, 1, file) == 1 && fclose(file) == 0);
    return 0;
}
