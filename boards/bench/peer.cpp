// The RLtools side of the benchmark: TD(0) at batch size 1, on statically allocated dense layers.
//
// RLtools has no plain SGD, so `descend` is ours. Everything else is the library's. `driver/peer.py`
// compiles this file once for each set of flags, with `BUILD` naming the function to export and
// other macros choosing the networks.

#ifdef __arm__
#include <rl_tools/operations/arm.h>
#include <rl_tools/nn/layers/dense/operations_arm/opt.h>
#else
#include <rl_tools/operations/cpu.h>
#endif
#include <rl_tools/nn/layers/dense/operations_generic.h>

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace {

namespace rlt = rl_tools;
namespace dense = rlt::nn::layers::dense;
using namespace rlt::nn::activation_functions;

#ifdef __arm__
// RLtools' hand-written Arm kernel is the faster with two hidden layers, and the slower with one.
using Specification = rlt::devices::DefaultARMSpecification;
template <bool DEEP>
using Device = std::conditional_t<DEEP, rlt::devices::arm::OPT<Specification>,
                                  rlt::devices::arm::Generic<Specification>>;
#else
template <bool DEEP> using Device = rlt::devices::DefaultCPU;
#endif
using Index = std::size_t;

template <Index COLUMNS>
using Row = rlt::Matrix<rlt::matrix::Specification<float, Index, 1, COLUMNS, false>>;

Device<false>::SPEC::RANDOM::ENGINE<> rng;
dense::Buffer buffer;

// A dense layer whose parts are static arrays of their own. When they are members of one object,
// GCC cannot tell them apart and leaves the forward pass scalar, at up to a quarter of the speed.
template <typename Owner, Index INPUTS, Index OUTPUTS, ActivationFunction ACTIVATION> struct Dense {
    alignas(64) static inline float weights[OUTPUTS * INPUTS], weight_gradient[OUTPUTS * INPUTS];
    alignas(64) static inline float biases[OUTPUTS], bias_gradient[OUTPUTS];
    alignas(64) static inline float sums[OUTPUTS], outputs[OUTPUTS];

    static auto layer() {
        using Policy = rlt::numeric_types::Policy<float>;
        dense::Layer<dense::Configuration<Policy, Index, OUTPUTS, ACTIVATION>,
                     rlt::nn::capability::Gradient<rlt::nn::parameters::Gradient>,
                     rlt::tensor::Shape<Index, 1, INPUTS>>
            layer;
        layer.weights.parameters._data = weights;
        layer.weights.gradient._data = weight_gradient;
        layer.biases.parameters._data = biases;
        layer.biases.gradient._data = bias_gradient;
        layer.pre_activations._data = sums;
        layer.output._data = outputs;
        return layer;
    }

    static void descend(float step_size) {
        for (Index i = 0; i < OUTPUTS * INPUTS; i++) {
            weights[i] -= step_size * weight_gradient[i];
        }
        for (Index i = 0; i < OUTPUTS; i++) {
            biases[i] -= step_size * bias_gradient[i];
        }
    }
};

template <Index INPUTS, Index WIDTH, Index DEPTH, ActivationFunction ACTIVATION> struct Learner {
    static constexpr bool DEEP = DEPTH == 2;
    using First = Dense<Learner, INPUTS, WIDTH, ACTIVATION>;
    using Second = Dense<Learner, WIDTH, WIDTH, ACTIVATION>;
    using Last = Dense<Learner, WIDTH, 1, IDENTITY>;

    static inline Device<DEEP> device;
    alignas(64) static inline Row<INPUTS> input;
    alignas(64) static inline Row<WIDTH> lower, upper;
    static inline Row<1> output;

    static void start() {
        auto draw = [](auto layer) { rlt::init_weights(device, layer, rng); };
        rlt::init(device, rng, 1);
        draw(First::layer());
        if constexpr (DEEP) {
            draw(Second::layer());
        }
        draw(Last::layer());
    }

    // The library's loops are fastest on its own static matrices, even counting this copy.
    static void read(const float *features) {
        for (Index i = 0; i < INPUTS; i++) {
            rlt::set(input, 0, i, features[i]);
        }
    }

    [[gnu::flatten]] static float value(const float *features) {
        read(features);
        rlt::evaluate(device, First::layer(), input, lower, buffer, rng);
        if constexpr (DEEP) {
            rlt::evaluate(device, Second::layer(), lower, upper, buffer, rng);
        }
        rlt::evaluate(device, Last::layer(), DEEP ? upper : lower, output, buffer, rng);
        return rlt::get(output, 0, 0);
    }

    [[gnu::flatten]] static void step(const float *features, const float *next, float reward,
                                      float discount, float step_size) {
        const float target = reward + discount * value(next);

        auto first = First::layer();
        auto last = Last::layer();
        read(features);
        rlt::forward(device, first, input, buffer, rng);
        auto top = first.output;
        if constexpr (DEEP) {
            auto second = Second::layer();
            rlt::forward(device, second, first.output, buffer, rng);
            top = second.output;
        }
        rlt::forward(device, last, top, buffer, rng);
        rlt::set(output, 0, 0, rlt::get(last.output, 0, 0) - target);

        rlt::zero_gradient(device, last);
        rlt::backward_full(device, last, top, output, upper, buffer);
        Last::descend(step_size);
        if constexpr (DEEP) {
            auto second = Second::layer();
            rlt::zero_gradient(device, second);
            rlt::backward_full(device, second, first.output, upper, lower, buffer);
            Second::descend(step_size);
        }
        rlt::zero_gradient(device, first);
        rlt::backward(device, first, input, DEEP ? lower : upper, buffer);
        First::descend(step_size);
    }
};

// Mirrors `Entry` in `src/peer.rs`.
struct Entry {
    void (*start)();
    float (*value)(const float *);
    void (*step)(const float *, const float *, float, float, float);
};

struct Network {
    std::size_t inputs, width, depth;
    std::string_view activation;
    Entry entry;
};

template <Index INPUTS, Index WIDTH, Index DEPTH, ActivationFunction ACTIVATION>
constexpr Network network(std::string_view activation) {
    using L = Learner<INPUTS, WIDTH, DEPTH, ACTIVATION>;
    return {INPUTS, WIDTH, DEPTH, activation, {L::start, L::value, L::step}};
}

constexpr Network NETWORKS[] = {
#ifdef RELU_NETWORK
    network<16, 64, 1, RELU>("relu"),
#endif
#ifdef DEEP_NETWORK
    network<16, 64, 2, RELU>("relu"),
#endif
#ifdef WIDE_NETWORK
    network<32, 1024, 1, RELU>("relu"),
#endif
#ifdef TANH_NETWORKS
    network<16, 64, 1, TANH>("tanh"),
    network<16, 64, 1, FAST_TANH>("fast-tanh"),
#endif
#ifdef SIGMOID_NETWORK
    network<16, 64, 1, SIGMOID>("sigmoid"),
#endif
};

} // namespace

extern "C" const Entry *BUILD(std::size_t inputs, std::size_t width, std::size_t depth,
                              const char *activation, std::size_t length) {
    for (const Network &network : NETWORKS) {
        if (network.inputs == inputs && network.width == width && network.depth == depth &&
            network.activation == std::string_view(activation, length)) {
            return &network.entry;
        }
    }
    return nullptr;
}
