//! What a user may say of the papers' network.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, value_parser};
use tinytd::Activation;

/// One of the papers' methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Algorithm {
    /// Projected neural TD (Ke, Wen and Zhang, 2024)
    Td,
    /// Neural GTD (Wai, Yang, Wang and Hong, 2020)
    Gtd,
    /// Neural Q-learning (Ke, Wen and Zhang, 2024), for --choose
    Q,
}

/// The learner of a fit. By default it is least squares, with a network where that helps.
#[derive(Args, Clone, Copy, Debug, Default, PartialEq)]
pub struct LearnerChoice {
    /// Learn with the papers' network and steps, for --signal and --reward
    #[arg(long, value_name = "NAME", ignore_case = true)]
    pub algorithm: Option<Algorithm>,
    /// The units in each of its hidden layers [default: 32, 64 for q, or as many as --ram allows]
    #[arg(long, value_name = "M", requires = "algorithm")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub width: Option<u32>,
    /// Its hidden layers [default: 1]
    #[arg(long, value_name = "L", requires = "algorithm")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub depth: Option<u32>,
    /// The units' nonlinearity [default: relu; elu for rewards and off-policy]
    #[arg(long, value_name = "NAME", requires = "algorithm")]
    #[arg(ignore_case = true, value_parser = activation())]
    pub activation: Option<Activation>,
}

/// Reads the name of an activation.
pub(crate) fn activation() -> impl TypedValueParser<Value = Activation> {
    PossibleValuesParser::new(Activation::ALL.iter().map(|a| a.name())).map(|name| {
        let named = Activation::ALL
            .iter()
            .find(|a| a.name().eq_ignore_ascii_case(&name));
        *named.expect("clap passes only these names")
    })
}
