/* Gives `src/least_squares.rs` the export's least squares alone, without the stages about it. */
#include "solver/solver.c"

static State state;

void bench_start_solver(void)
{
    const Transition first = {false, false, 0.0f};
    solver_init(&state);
    find_discounts(&state, 0);
    regress(&state, &first, 1.0f);
}

/* Learns from the reward that led to x, and gives the answer for x. */
float bench_step_solver(const float *x, float reward)
{
    const Transition transition = {true, false, 1.0f};
    copy(state.features, x, SOLVED);
    state.work[0].cumulant = reward;
    predict_linear(&state);
    regress(&state, &transition, 1.0f);
    renew_penalty(&state);
    return state.work[0].linear;
}
