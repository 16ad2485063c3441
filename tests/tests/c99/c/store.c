/* The store on a strict NOR flash that loses power at any word or erase. It leaves a dump of five
 * saves in dump.bin. */

#include <string.h>

#include "check.h"
#include "model_store.h"

#define BLOCK 256u
/* A slot has room for a whole record and at least two short ones, even in pages of 256 bytes. */
#define BLOCKS(bytes) ((bytes) / BLOCK + 1)
#define SLOT (BLOCK * (BLOCKS(MODEL_CHECKPOINT_SIZE + 8) + 2 * BLOCKS(MODEL_STATE_SIZE + 12)))
#define SIZE (2 * SLOT)
#define LINE 32u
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
    uint32_t worn[2];           /* bytes that are written wrongly */
    uint32_t written, erases[SIZE / BLOCK];
    uint32_t lines, fills;      /* of a cache of reads, which keeps the lines that it filled last */
    uint32_t filled[SIZE / LINE];
    uint8_t cache[SIZE];
    bool invalidates;           /* whether the driver sees to that cache */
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
        value ^= !erases && (i == flash.worn[0] || i == flash.worn[1]);
        flash.bytes[i] = (uint8_t)((value & reached) | (flash.bytes[i] & ~reached));
        flash.filled[i / LINE] *= !flash.invalidates;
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
    for (uint32_t i = at; i < at + size && flash.lines > 0; i++) {
        uint32_t line = i / LINE;
        if (flash.filled[line] == 0 || flash.fills - flash.filled[line] >= flash.lines) {
            memcpy(flash.cache + line * LINE, flash.bytes + line * LINE, LINE);
            flash.filled[line] = ++flash.fills;
        }
        bytes[i - at] = flash.cache[i];
    }
    return fails;
}

static int write_flash(void *context, uint32_t address, const uint8_t *bytes, uint32_t size)
{
    uint32_t at = locate(address, size, flash.word);
    CHECK(context == &flash && (uintptr_t)bytes % 8 == 0 && at / 256 == (at + size - 1) / 256);
    flash.written += size;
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
    uint32_t at = locate(address, BLOCK, BLOCK);
    flash.erases[at / BLOCK]++;
    return change(at, NULL, BLOCK, true);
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
    flash.cells = cells, flash.word = word, flash.worn[0] = flash.worn[1] = NEVER;
    reboot();
    CHECK(model_store_restore(&store, &state) == MODEL_EMPTY);
    for (uint32_t mark = 1; mark <= saves; mark++) {
        CHECK(save(mark) == MODEL_OK && store.sequence == mark);
    }
}

/* Leaves two whole records as the first release did, in flash that is not known to be erased. */
static void prepare_released(Cells cells, uint32_t word)
{
    prepare(cells, word, 0);
    for (uint32_t mark = 1; mark <= 2; mark++) {
        uint8_t *slot = flash.bytes + (mark - 1) * SLOT;
        uint32_t header[] = {0x43445454, mark, MODEL_SAVE_SIZE}, crc = UINT32_MAX;
        memcpy(slot, header, 12);
        state.common.counters.refused = mark;
        CHECK(model_save(&state, slot + 12, MODEL_SAVE_SIZE) == MODEL_OK);
        for (uint32_t bit = 0; bit < 8 * (12 + MODEL_SAVE_SIZE); bit++) {
            crc = crc >> 1 ^ ((crc ^ (uint32_t)slot[bit / 8] >> bit % 8) & 1 ? 0xEDB88320 : 0);
        }
        crc = ~crc;
        memcpy(slot + 12 + MODEL_SAVE_SIZE, &crc, 4);
    }
    CHECK(restored() == 2);
}

/* Cuts the next save at every point, then the one after it, and then saves cleanly. */
static void cut_next_save(void)
{
    static struct flash before;
    uint32_t newest = restored(), points = SLOT / BLOCK + MODEL_CHECKPOINT_SIZE / flash.word;
    before = flash;
    for (uint32_t cut = 0;; cut++) {
        flash = before;
        uint32_t last = restored();
        CHECK(last == newest);
        for (uint32_t mark = 100; mark < 102; mark++) {
            flash.power = mark == 100 ? cut : cut * 7 % points;
            int status = save(mark);
            uint32_t found = restored();
            CHECK(found == mark || (found == last && status == MODEL_IO_FAILED));
            if (mark == 100 && status == MODEL_OK) {
                CHECK(cut >= MODEL_STATE_SIZE / flash.word);
                flash = before;
                CHECK(save(newest + 1) == MODEL_OK);
                return;
            }
            last = found;
        }
        CHECK(save(102) == MODEL_OK && restored() == 102);
    }
}

/* The same for each save, until the first slot has been begun again. */
static void cut_power(Cells cells, uint32_t word)
{
    for (int released = 0; released < 2; released++) {
        released ? prepare_released(cells, word) : prepare(cells, word, 0);
        while (flash.erases[0] < 2) {
            cut_next_save();
        }
    }
}

/* No read error that passes gets the newest save erased, even if the power then goes. */
static void lose_reads(uint32_t saves)
{
    static struct flash before;
    prepare(ECC, 8, saves);
    before = flash;
    for (uint32_t first = 0; first < SIZE / 128; first++) {
        for (uint32_t length = 1; length < 70; length += 1 + length / 2) {
            flash = before;
            reboot();
            flash.outage[0] = first, flash.outage[1] = first + length;
            int status = model_store_restore(&store, &state);
            CHECK(status == MODEL_IO_FAILED || (status == MODEL_OK && store.sequence == saves));
            reboot();
            flash.outage[0] = first, flash.outage[1] = first + length, flash.power = 1;
            CHECK(save(10) == MODEL_IO_FAILED && restored() == saves);
        }
    }
    /* Nor does one that lasts, once that save is known. */
    prepare(ECC, 8, saves);
    flash.hidden[0] = (store.slot - 1) * SLOT, flash.hidden[1] = flash.hidden[0] + SLOT;
    flash.power = 1;
    CHECK(save(10) == MODEL_IO_FAILED && restored() == saves);
}

/* Only a slot's first save has more than the state, and all blocks are erased in turn. */
static void wear(uint32_t word, uint32_t lines, bool invalidates)
{
    uint32_t wholes = 0;
    prepare(ORDINARY, word, 0);
    flash.lines = lines, flash.invalidates = invalidates;
    for (uint32_t mark = 1; mark <= 60; mark++) {
        flash.written = 0;
        CHECK(save(mark) == MODEL_OK && store.sequence == mark && restored() == mark);
        wholes += flash.written >= MODEL_STATE_SIZE + 12 + word;
        for (uint32_t block = 0; block < SIZE / BLOCK; block++) {
            CHECK(flash.erases[0] - flash.erases[block] <= 1);
        }
    }
    CHECK(wholes <= 20 && wholes == flash.erases[0] + flash.erases[SLOT / BLOCK]);
    CHECK(model_store_clear(&store) == MODEL_OK && restored() == 0);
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
    /* A short record that is not kept is made again in the other slot, where this one is not kept either. */
    flash.worn[0] = MODEL_CHECKPOINT_SIZE + 100, flash.worn[1] = SLOT + 100;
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
    cut_power(ORDINARY, 4);
    cut_power(ORDINARY, 256);
    cut_power(ECC, 8);
    cut_power(ECC, 32);
    cut_power(ERASED_TO_ZERO, 4);
    for (uint32_t saves = 1; saves <= 7; saves++) {
        lose_reads(saves);
        clear(saves);
    }
    for (uint32_t word = 1; word <= 256; word *= 4) {
        wear(word, 0, false);
        wear(word, SIZE / LINE, true);
        wear(word, 8, false);
        wear(word, SLOT / LINE, false);
    }
    refuse();
    prepare(ORDINARY, 1, 5);
    FILE *file = fopen("dump.bin", "wb");
    CHECK(fwrite(flash.bytes, SIZE, 1, file) == 1 && fclose(file) == 0);
    return 0;
}
