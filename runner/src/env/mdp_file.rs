//! Reads a finite problem from JSON, as `json.dump` writes a Gymnasium toy-text table.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytes;
use serde_json::Value;

use super::mdp::{Mdp, Outcome, Table, check_size};

const MAX_BYTES: u64 = 128 << 20;
const FIELDS: [&str; 6] = [
    "P",
    "start",
    "behavior",
    "target",
    "features",
    "opponent_actions",
];

/// The problem in the file at `path`, and a note on each field that was not understood.
pub(super) fn read(path: &Path) -> Result<(Mdp, Vec<String>)> {
    let mut text = String::new();
    DecodeReaderBytes::new(File::open(path)?)
        .take(MAX_BYTES + 1)
        .read_to_string(&mut text)?;
    ensure!(
        text.len() as u64 <= MAX_BYTES,
        "the file is past the limit of {} MiB",
        MAX_BYTES >> 20
    );
    parse(&serde_json::from_str(&text).context("the file is not valid JSON")?)
}

pub(super) fn parse(document: &Value) -> Result<(Mdp, Vec<String>)> {
    let mut fields = BTreeMap::new();
    let mut notes = Vec::new();
    match document {
        Value::Object(object) if object.keys().any(|key| index(key).is_none()) => {
            for (key, value) in object.iter().filter(|(_, value)| !value.is_null()) {
                match field(key) {
                    Some(name) => ensure!(
                        fields.insert(name, value).is_none(),
                        "{name} is given twice"
                    ),
                    None => notes.push(format!(
                        "the field {key:?} is not used; the known ones are {}",
                        FIELDS.join(", ")
                    )),
                }
            }
        }
        // The table was dumped by itself.
        table => fields.extend([("P", table)]),
    }

    let table = fields
        .get("P")
        .context("there is no field \"P\" with the table of outcomes")?;
    let outcomes = list(table, "P", |actions, place| {
        list(actions, place, |outcomes, place| {
            list(outcomes, place, outcome)
        })
    })?;
    let states = outcomes.len();
    let actions = outcomes.iter().map(Vec::len).max().unwrap_or(0);
    check_size(states, actions)?;

    let rows = |name, row: &dyn Fn(&Value, &str) -> Result<Vec<f64>>| {
        let given = fields.get(name);
        given.map(|value| list(value, name, row)).transpose()
    };
    let choice = |value: &Value, place: &str| distribution(value, place, actions, "action");
    let start = fields.get("start");
    let opponent = fields.get("opponent_actions");
    let table = Table {
        outcomes,
        start: start
            .map(|value| distribution(value, "start", states, "state"))
            .transpose()?,
        behavior: rows("behavior", &choice)?,
        target: rows("target", &choice)?,
        features: rows("features", &|row, place| list(row, place, number))?,
        opponent_actions: opponent
            .map(|value| whole(value).context("opponent_actions is not a whole number"))
            .transpose()?,
    };
    Ok((table.check()?, notes))
}

fn field(key: &str) -> Option<&'static str> {
    let key = key.trim().to_lowercase().replace("behaviour", "behavior");
    FIELDS
        .into_iter()
        .find(|name| name.eq_ignore_ascii_case(&key))
}

fn index(key: &str) -> Option<usize> {
    key.trim().parse().ok()
}

/// The items of an array, or of an object keyed by numbers, in numeric order.
fn entries<'a>(value: &'a Value, place: &str) -> Result<BTreeMap<usize, &'a Value>> {
    match value {
        Value::Array(items) => Ok(items.iter().enumerate().collect()),
        Value::Object(object) => object
            .iter()
            .map(|(key, item)| match index(key) {
                Some(index) => Ok((index, item)),
                None => bail!("{place} has the key {key:?}; keys are whole numbers from 0"),
            })
            .collect(),
        _ => bail!("{place} should be an array, or an object keyed by numbers"),
    }
}

/// Reads entries 0, 1, 2 and so on with `item`, which is told the place of each.
fn list<T>(value: &Value, place: &str, item: impl Fn(&Value, &str) -> Result<T>) -> Result<Vec<T>> {
    let read = |(expected, (index, value))| {
        ensure!(
            index == expected,
            "{place}[{expected}] is missing; the keys run from 0 with no gaps"
        );
        item(value, &format!("{place}[{index}]"))
    };
    entries(value, place)?
        .into_iter()
        .enumerate()
        .map(read)
        .collect()
}

/// Probabilities of `length` states or actions. An object may leave out those that are 0.
fn distribution(value: &Value, place: &str, length: usize, noun: &str) -> Result<Vec<f64>> {
    if value.is_array() {
        return list(value, place, number);
    }
    let mut probabilities = vec![0.0; length];
    for (index, value) in entries(value, place)? {
        let last = length - 1;
        ensure!(
            index <= last,
            "{place}: unknown {noun} {index}: the {noun}s are 0 to {last}"
        );
        probabilities[index] = number(value, &format!("{place}[{index}]"))?;
    }
    Ok(probabilities)
}

fn outcome(value: &Value, place: &str) -> Result<Outcome> {
    let Some([probability, next, reward, terminated]) = value.as_array().map(Vec::as_slice) else {
        bail!("{place} should be [probability, next state, reward, terminated]");
    };
    // `default=int` writes NumPy's booleans as 0 and 1.
    let flag = terminated
        .as_bool()
        .or(whole(terminated).filter(|&n| n <= 1).map(|n| n == 1));
    Ok(Outcome {
        probability: number(probability, place)?,
        next: whole(next).ok_or_else(|| anyhow!("{place}: unknown next state {next}"))?,
        reward: number(reward, place)?,
        terminated: flag
            .ok_or_else(|| anyhow!("{place}: terminated is {terminated}, not true or false"))?,
    })
}

/// A number, which may be quoted as keys are.
fn number(value: &Value, place: &str) -> Result<f64> {
    let quoted = || value.as_str()?.trim().parse().ok();
    let number = value.as_f64().or_else(quoted).filter(|n| n.is_finite());
    number.ok_or_else(|| anyhow!("{place}: {value} is not a finite number"))
}

fn whole(value: &Value) -> Option<usize> {
    let number = number(value, "").ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as usize)
}
