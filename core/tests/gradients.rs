//! The backward pass against finite differences of a network written out separately, in `f64`.

mod common;

use tinytd::{Activation, LearnerConfig, OutputScale, Shape};

fn activate(activation: Activation, z: f64) -> f64 {
    match activation {
        Activation::Relu => z.max(0.0),
        Activation::Elu => {
            if z > 0.0 {
                z
            } else {
                z.exp_m1()
            }
        }
        Activation::Gelu => 0.5 * z * (1.0 + libm::erf(z / 2_f64.sqrt())),
        Activation::Sigmoid => 1.0 / (1.0 + (-z).exp()),
        Activation::Tanh => z.tanh(),
        Activation::Softplus => z.exp().ln_1p(),
        other => panic!("{other:?} has no reference"),
    }
}

fn value(config: &LearnerConfig, weights: &[f64], positive: usize, features: &[f32]) -> f64 {
    let root = (config.shape.width as f64).sqrt();
    let mut weights = weights.iter();
    let mut layer: Vec<f64> = features.iter().map(|&x| x.into()).collect();
    for _ in 0..config.shape.depth {
        let mut sum = || layer.iter().map(|x| x * weights.next().unwrap()).sum();
        layer = (0..config.shape.width)
            .map(|_| activate(config.activation, sum()) / root)
            .collect();
    }
    let output = layer[..positive].iter().sum::<f64>() - layer[positive..].iter().sum::<f64>();
    if config.output_scale == OutputScale::Twice {
        output / root
    } else {
        output
    }
}

fn check(config: &LearnerConfig, seed: u64) {
    let mut learner = common::learner(config, seed);
    let mut network = learner.network().unwrap();
    let features = common::features(config.shape.inputs, &mut tinytd::rng(seed));
    let mut gradient = vec![0.0; config.shape.weights()];
    let output = network.gradient(&features, &mut gradient).unwrap();

    let mut weights: Vec<f64> = network.weights().map(f64::from).collect();
    let value = |weights: &[f64]| value(config, weights, network.positive_units(), &features);
    assert!(
        (value(&weights) - f64::from(output)).abs() < 1e-5,
        "{config:?}"
    );
    let largest = gradient
        .iter()
        .fold(0.0_f32, |largest, part| largest.max(part.abs()));
    assert!(largest > 1e-6, "{config:?} has no gradient to check");
    for (index, &part) in gradient.iter().enumerate() {
        let weight = weights[index];
        weights[index] = weight + 1e-6;
        let above = value(&weights);
        weights[index] = weight - 1e-6;
        let slope = (above - value(&weights)) / 2e-6;
        weights[index] = weight;
        assert!(
            (slope - f64::from(part)).abs() < 1e-4 * f64::from(largest),
            "{config:?}: {slope} against {part}"
        );
    }
}

#[test]
fn gradients_agree_with_finite_differences() {
    use Activation::{Elu, Gelu, Relu, Sigmoid, Softplus, Tanh};
    for activation in [Relu, Elu, Gelu, Sigmoid, Tanh, Softplus] {
        for depth in 1..=3 {
            for (width, output_scale) in [(7, OutputScale::Twice), (19, OutputScale::Once)] {
                let mut config = LearnerConfig::td(Shape::new(5, width, depth));
                (config.activation, config.output_scale) = (activation, output_scale);
                check(&config, depth as u64);
            }
        }
    }
}
