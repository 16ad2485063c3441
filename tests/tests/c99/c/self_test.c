#include "model.h"

static model_state state;

int main(void)
{
    return model_self_test(&state);
}
