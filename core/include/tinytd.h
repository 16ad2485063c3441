/* tinytd's C interface. Written by `tinytd export`, as cbindgen makes it from the Rust source.
 *
 * Nothing here allocates, blocks or aborts. A refused call leaves what was learned as it was.
 * A pointer for a result may be null if that result is not wanted, and is otherwise written only on
 * success. Any other pointer must be valid for as many items as its count says. A handle must be
 * used by one thread or interrupt at a time.
 *
 * A model from `tinytd fit`, or from `tinytd simulate` with no algorithm, is a predictor, and takes
 * tinytd_observe. One of the papers' methods is a learner, and takes tinytd_step. */

#ifndef TINYTD_H
#define TINYTD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The size of a buffer for a model whose storage is this many floats. */
#define TINYTD_BUFFER_SIZE(words) (TINYTD_STATE_SIZE + 4 * (size_t)(words))
/* The same for tinytd_start_version_2. */
#define TINYTD_VERSION_2_BUFFER_SIZE(words) \
    ((sizeof(void *) > 4 ? TINYTD_STATE_SIZE : TINYTD_SMALL_STATE_SIZE) + 4 * (size_t)(words))

// The most bytes that a checkpoint reads or writes in one call.
#define TINYTD_FLASH_CHUNK 512

// The episode ended, and `next` is not read.
#define TINYTD_NEXT_END 0

// TD and GTD: `next` has the next state's features.
#define TINYTD_NEXT_STATE 1

// Q-learning: `next` has the features of each action in the next state, end to end.
#define TINYTD_NEXT_MAX 2

// Minimax Q in mixed strategies: `next` has the features of each pair of actions, with the
// minimiser's reply changing fastest.
#define TINYTD_NEXT_MINIMAX 3

// As TINYTD_NEXT_MINIMAX, with the max-min over pure actions.
#define TINYTD_NEXT_MAXIMIN 4

// Nothing looks wrong.
#define TINYTD_LEARNER_HEALTHY 0

// The projection keeps moving the weights, so the values are likely too small.
#define TINYTD_LEARNER_PROJECTION_BINDING 1

// A recent value lay far beyond what the rewards could add up to.
#define TINYTD_LEARNER_DIVERGED 2

// The part of a buffer that holds settings and counters, with room to align them.
#define TINYTD_STATE_SIZE 576

// The same for tinytd_start_version_2 on a 32-bit chip.
#define TINYTD_SMALL_STATE_SIZE 384

// A running model. It lives in the buffer given to tinytd_start, and needs no freeing.
typedef struct tinytd tinytd;

// The result of a call: TINYTD_OK, or why it was refused.
typedef int32_t tinytd_status;

// A region of NOR flash for two checkpoints, and its driver. Each function returns 0 on success,
// and is called only with addresses and sizes that are multiples of its own size below.
typedef struct {
  // Passed to each function.
  void *context;
  // Where the region starts, in the addresses that the functions take. A multiple of erase_size.
  uint32_t start;
  // The region's size: two or more whole erase blocks.
  uint32_t size;
  // The smallest read. It must divide erase_size and TINYTD_FLASH_CHUNK.
  uint32_t read_size;
  // The smallest write. It must divide erase_size and TINYTD_FLASH_CHUNK.
  uint32_t write_size;
  // The size of an erase block.
  uint32_t erase_size;
  // Copies from the flash. With ECC, it must survive the fault of a torn word and return an error.
  // Where an erased page cannot be read, it must check for one and give 0xFF.
  int (*read)(void *context, uint32_t address, uint8_t *bytes, uint32_t size);
  // Programs erased flash. `bytes` is aligned to 8.
  int (*write)(void *context, uint32_t address, const uint8_t *bytes, uint32_t size);
  // Erases the one block at `address`.
  int (*erase)(void *context, uint32_t address);
} tinytd_flash;

// One step of experience, for a learner.
typedef struct {
  // The features of the state, or of the state and action.
  const float *features;
  // How many floats `features` has.
  size_t feature_count;
  // The reward that followed.
  float reward;
  // The weight of what comes next, from 0 to 1.
  float discount;
  // The action's probability under the target policy over that under the behaviour.
  // Set it to 1 on-policy: with 0, nothing is learned.
  float importance_ratio;
  // One of the TINYTD_NEXT values, which picks the algorithm.
  uint32_t next_kind;
  // The features of what came next.
  const float *next;
  // How many floats `next` has.
  size_t next_count;
  // In a game, how many actions the minimiser has.
  size_t replies;
} tinytd_transition;

// What a predictor has met. Resuming from a save resumes the counts.
typedef struct {
  // Observations that got a prediction.
  uint64_t observations;
  // Transitions learned from.
  uint64_t updates;
  // Observations, rewards and importance ratios that were refused, mostly as not finite.
  uint64_t refused;
  // Observations with a reading far outside its usual range. They are not learned from.
  uint64_t outliers;
  // Calls of tinytd_gap that broke a run of observations.
  uint64_t gaps;
  // Observations with the same time as the one before.
  uint64_t repeated_times;
  // Times that the clock stepped back. Each is taken as a gap.
  uint64_t backward_times;
  // Steps far longer than the horizon. Each is taken as a gap.
  uint64_t long_steps;
  // Importance ratios over 100.
  uint64_t large_ratios;
  // Transitions whose error was a million times the values' scale.
  uint64_t divergences;
} tinytd_counters;

// The call succeeded.
#define TINYTD_OK 0

// A pointer is null, or an argument is not one of the values listed for it.
#define TINYTD_BAD_ARGUMENT 1

// A load failed halfway. Start again.
#define TINYTD_NOT_STARTED 2

// An input is NaN or infinite.
#define TINYTD_NON_FINITE 3

// A discount lies outside [0, 1].
#define TINYTD_BAD_DISCOUNT 4

// An importance ratio is negative.
#define TINYTD_NEGATIVE_RATIO 5

// An array has the wrong length, or a game has no action or too many.
#define TINYTD_BAD_LENGTH 6

// The values have grown too large to step on.
#define TINYTD_DIVERGED 7

// The model's question or method does not allow this call.
#define TINYTD_UNSUPPORTED 8

// The saved model has another shape.
#define TINYTD_WRONG_SHAPE 9

// The buffer, or the region of flash, is too small.
#define TINYTD_TOO_SMALL 10

// The model was exported without the memory that learning takes.
#define TINYTD_FROZEN 11

// The bytes are not a tinytd model.
#define TINYTD_NOT_A_MODEL 12

// The model was written by a later release.
#define TINYTD_LATER_VERSION 13

// The model is cut short or damaged, or the flash holds no complete checkpoint.
#define TINYTD_CORRUPT 14

// The call is for a predictor and the model is a learner, or the reverse.
#define TINYTD_WRONG_KIND 15

// The saved model has another question, other columns or other settings.
#define TINYTD_WRONG_QUESTION 16

// One of the flash's functions failed.
#define TINYTD_FLASH_FAILED 17

// No checkpoint has been saved yet.
#define TINYTD_EMPTY 18

// The flash's region or sizes break the rules of tinytd_flash.
#define TINYTD_BAD_REGION 19

// What was written to flash reads back otherwise. The save before it is still there.
#define TINYTD_WORN 20

// The self-test gave other bits here than on the host.
#define TINYTD_MISMATCH 21

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Writes all of the state to `out` as a model file, and gives its size. If that is more than
// `capacity`, it gives the size and TINYTD_TOO_SMALL, and writes nothing. `out` may be the model
// that the handle started from. An array that overlaps that model in any other way may be refused.
tinytd_status tinytd_save(const tinytd *handle, void *out, size_t capacity, size_t *size);

// Goes on from what tinytd_save wrote. A model with another question, shape or columns is
// refused, and nothing changes. The bytes are not needed afterwards.
tinytd_status tinytd_load(tinytd *handle, const void *saved, size_t size);

// Saves all of the state to flash, and gives the number of this save, counting from 1.
// However it ends, even in a power cut, the last complete save can still be restored.
tinytd_status tinytd_checkpoint_save(const tinytd *handle,
                                     const tinytd_flash *flash,
                                     uint32_t *sequence);

// Goes on from the newest complete checkpoint, and gives the number of that save. One with another
// question, shape or columns is refused, and nothing changes. After a reboot, call tinytd_gap next.
tinytd_status tinytd_checkpoint_restore(tinytd *handle,
                                        const tinytd_flash *flash,
                                        uint32_t *sequence);

// Forgets both checkpoints, as for a factory reset.
tinytd_status tinytd_checkpoint_clear(const tinytd_flash *flash);

// Learns from one transition, and gives its TD error before the step.
tinytd_status tinytd_step(tinytd *handle, const tinytd_transition *transition, float *error);

// Gives the learner's value for these features.
tinytd_status tinytd_value(tinytd *handle, const float *features, size_t count, float *value);

// Gives the best action and its value, from the features of each action end to end.
tinytd_status tinytd_greedy(tinytd *handle,
                            const float *actions,
                            size_t count,
                            size_t *action,
                            float *value);

// Gives a game's value and each player's optimal probabilities, one for each of its actions.
// `pairs` is laid out as for TINYTD_NEXT_MINIMAX.
tinytd_status tinytd_equilibrium(tinytd *handle,
                                 const float *pairs,
                                 size_t count,
                                 size_t replies,
                                 float *maximiser,
                                 float *minimiser,
                                 float *value);

// Gives the steps taken, and one of the TINYTD_LEARNER values.
tinytd_status tinytd_learner_health(tinytd *handle, uint64_t *steps, uint32_t *condition);

// For model_self_test: steps the learner on made-up features, and gives a checksum of the
// outcome. `scratch` has room for two states' features. Start the learner again afterwards.
tinytd_status tinytd_learner_fingerprint(tinytd *handle,
                                         float *scratch,
                                         size_t count,
                                         uint32_t *fingerprint);

// Takes the next raw readings, learns from the step that led to them, and gives the first
// answer. `ticks` is the time on a clock that may wrap, and matters only to a model with a clock.
// Readings that are not all finite are refused, unless the model lets the last value stand in for
// a while. That is counted, and nothing is learned across it.
tinytd_status tinytd_observe(tinytd *handle,
                             const float *readings,
                             size_t count,
                             uint32_t ticks,
                             float *prediction);

// Gives every answer to the last observation. `count` is the model's number of answers.
tinytd_status tinytd_answers(tinytd *handle, float *answers, size_t count);

// Gives the ends of the interval about the answer at `index`, for a model fitted with --interval.
tinytd_status tinytd_interval(tinytd *handle, size_t index, float *low, float *high);

// Gives how far the world is from behaving as predicted. Values up to 1 are usual. A version-1
// model has no such figure.
tinytd_status tinytd_surprise(tinytd *handle, float *surprise);

// Gives the first answer for readings that have held steady for long. Nothing is learned.
tinytd_status tinytd_predict(tinytd *handle,
                             const float *readings,
                             size_t count,
                             float *prediction);

// Adds to the reward that followed the last observation, for a model of rewards.
tinytd_status tinytd_reward(tinytd *handle, float reward);

// Gives the probability of the action taken after the last observation under the policy being
// evaluated, over that under the policy being followed. It is otherwise one.
tinytd_status tinytd_importance_ratio(tinytd *handle, float ratio);

// Says that the episode has terminated. One that was only cut short ends with tinytd_gap.
tinytd_status tinytd_terminate(tinytd *handle);

// Says that the next observation does not follow from the last, as after a reboot or lost samples.
tinytd_status tinytd_gap(tinytd *handle);

// Says that the next observation is the first of another series, such as a new cell. It is a gap
// that also forgets the age and the phase of each period.
tinytd_status tinytd_begin_series(tinytd *handle);

// Says when the next observation comes, since the origin of the model's periods: in `ticks`, and
// in `rows` for periods that count rows. Call it after a reboot.
tinytd_status tinytd_set_clock(tinytd *handle, uint64_t ticks, uint64_t rows);

// Freezes the predictor, or lets it learn again.
tinytd_status tinytd_set_learning(tinytd *handle, bool learning);

// Gives the counts of what the predictor has met.
tinytd_status tinytd_health(tinytd *handle, tinytd_counters *counters);

// Gives two more counts, which a version-1 model leaves at zero. `unfamiliar` is of observations
// with a reading well outside the range of training: many point to swapped inputs or another unit.
// `odd_steps` is of steps far shorter or longer than in training: many point to another tick.
tinytd_status tinytd_misuse(tinytd *handle, uint64_t *unfamiliar, uint64_t *odd_steps);

// For model_self_test: runs the predictor on made-up readings, and gives a checksum of the
// outcome. `scratch` has room for one observation. Start the predictor again afterwards.
tinytd_status tinytd_predictor_fingerprint(tinytd *handle,
                                           float *scratch,
                                           size_t count,
                                           uint32_t *fingerprint);

// Gives the size of the buffer that tinytd_start needs for a model file.
tinytd_status tinytd_buffer_size(const void *model, size_t model_size, size_t *size);

// Loads a model file into `buffer`, which may have any alignment, and sets `*handle`.
// The buffer and the model must stay in place for as long as the handle is used.
// It links the code of every kind of model, which an export's own start function does not.
tinytd_status tinytd_start(tinytd **handle,
                           void *buffer,
                           size_t size,
                           const void *model,
                           size_t model_size);

// As tinytd_start, for a learner with a radius whose initial weights stay in flash, which saves
// their size in the buffer. `origin` is the array that `tinytd export` writes to model.c.
tinytd_status tinytd_start_at(tinytd **handle,
                              void *buffer,
                              size_t size,
                              const void *model,
                              size_t model_size,
                              const float *origin,
                              size_t origin_count);

// As tinytd_start_at, for a model in version 1 of the format alone. `origin` may be null.
tinytd_status tinytd_start_version_1(tinytd **handle,
                                     void *buffer,
                                     size_t size,
                                     const void *model,
                                     size_t model_size,
                                     const float *origin,
                                     size_t origin_count);

// As tinytd_start, for a model in version 2 of the format alone. If the model is aligned to four
// bytes, its constants are read where they lie, and take no room in the buffer.
tinytd_status tinytd_start_version_2(tinytd **handle,
                                     void *buffer,
                                     size_t size,
                                     const void *model,
                                     size_t model_size);

// A few words on `status`, for a log.
const char *tinytd_status_text(tinytd_status status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TINYTD_H */
