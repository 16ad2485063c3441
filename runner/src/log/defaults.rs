//! Picks the inputs where the user names none.

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};

use super::columns::{Columns, Reading, Test};
use super::gather::Form;
use super::names;
use super::profile::Profile;
use super::survey::Survey;
use super::tally::{Tally, excerpt, list};

/// Why a numeric column that has no other role is still no default input.
pub(super) fn objection(survey: &Survey, profile: &Profile, columns: &Columns) -> Option<String> {
    let numeric = survey.profiles.iter().filter(|other| other.is_numeric());
    let fullest = numeric.map(|other| other.numbers).max();
    let is_action = || {
        matches!(
            &*names::loose(profile.written()),
            "action" | "actions" | "act"
        )
    };
    // A slow sensor keeps coming, and a value that is held need only start early.
    let silence = match columns.hold && profile.numbers > 1 {
        true => profile.first_row,
        false => profile.longest_wait.max(survey.rows - profile.last_row),
    };
    if let Some(role) = profile.counts() {
        Some(format!("it looks like {role}"))
    } else if 2 * profile.numbers < fullest.unwrap_or(0) && 10 * silence > survey.rows {
        Some("most rows have no number in it, for long stretches".to_owned())
    } else if columns.probabilities.is_some() && is_action() {
        Some("a state's value must not depend on the logged action".to_owned())
    } else {
        None
    }
}

/// Whether a column is a default input unless there is a reason against it.
pub(super) fn is_candidate(profile: &Profile) -> bool {
    // A column that always says `No` is a label, not a measurement.
    let is_bool = |(label, _): &(String, u64)| label.to_lowercase().parse::<bool>().is_ok();
    let is_label =
        profile.flags > 0 && profile.is_constant() && !profile.labels.iter().any(is_bool);
    profile.is_numeric() && !is_label
}

/// Every numeric column with no other role, or failing that, the columns of labels.
pub(super) fn inputs(
    survey: &Survey,
    columns: &Columns,
    subjects: &[Reading],
    tally: &mut Tally,
) -> Result<Vec<Reading>> {
    // A column that is only tested can still be an input.
    let is_plain = |it: &&Reading| !it.test.as_ref().is_some_and(Test::is_threshold);
    let taken = chain(columns.keys(), columns.outcomes(is_plain)).collect_vec();
    let free = survey.profiles.iter();
    let free = free.filter(|profile| !taken.contains(&&profile.column));
    let (numeric, mut others): (Vec<_>, Vec<_>) = free.partition(|it| is_candidate(it));
    let reason = |profile| objection(survey, profile, columns);
    let plain = |profile: &&Profile| Reading::plain(profile.column.clone());
    let welcome = numeric.iter().filter(|it| reason(it).is_none());
    let mut inputs = welcome.map(plain).collect_vec();
    if inputs.is_empty() && subjects.is_empty() {
        let holds_states = |it: &&&Profile| it.texts > 0 && !it.is_time() && !it.has_more_labels;
        let states = others.iter().filter(holds_states);
        inputs.extend(states.flat_map(|profile| one_for_each_label(survey, profile)));
    }
    if inputs.is_empty() && subjects.is_empty() {
        inputs.extend(numeric.iter().map(plain));
    }

    let is_read = |it: &Profile| chain(&inputs, subjects).any(|read| read.column == it.column);
    for profile in &numeric {
        let name = excerpt(profile.name());
        match reason(profile).filter(|_| !is_read(profile)) {
            Some(reason) => tally.notes.push(format!(
                "column `{name}` is not an input: {reason} (--inputs can name it)"
            )),
            None if subjects.contains(&plain(profile)) => {}
            None => tally.warnings.extend(other_role(&name, columns)),
        }
    }
    others.retain(|profile| !is_read(profile) && !profile.is_time());
    report_text(&others, tally);
    ensure!(
        !inputs.is_empty() || !subjects.is_empty(),
        "there is no column of numbers to predict from; each input needs a column of its own. {}",
        survey.layout.names.choices()
    );
    Ok(inputs)
}

/// Says which columns are left out for their text, and warns where numbers are lost with it.
fn report_text(unread: &[&Profile], tally: &mut Tally) {
    let mut plain_text = Vec::new();
    for profile in unread {
        let name = excerpt(profile.name());
        let is_list = |(label, _): &(String, u64)| {
            label.starts_with(['[', '(']) && label.contains(|c: char| c.is_ascii_digit())
        };
        if profile.numbers > profile.flags {
            tally.warnings.push(format!(
                "column `{name}` is not an input, since it holds more text than numbers: {}; \
                 --missing names a text that stands for a missing reading",
                profile.label_list()
            ));
        } else if profile.labels.first().is_some_and(is_list) {
            tally.warnings.push(format!("column `{name}` is not an input, since it holds lists; give each number a column of its own"));
        } else if profile.filled() > 0 || !profile.written().is_empty() {
            plain_text.push(name);
        }
    }
    if !plain_text.is_empty() {
        let note = format!("not inputs, for want of numbers: {}", list(plain_text));
        tally.notes.push(note);
    }
}

/// Warns where a clock that `--time` does not name shows that the rows are not in order.
pub(super) fn warn_of_order(survey: &Survey, tally: &mut Tally) {
    for profile in &survey.profiles {
        let name = excerpt(profile.name());
        let is_clock =
            profile.is_time() || (name.len() > 1 && names::suggests_time(profile.written()));
        if is_clock && profile.runs_backwards() {
            tally.warnings.push(format!("column `{name}` runs backwards; if it is the time, sort the log with its oldest row first"));
        } else if profile.steps.falls > 0 && profile.counts_time() {
            tally.warnings.push(format!("column `{name}` steps back, as at a restart; name it with --time to learn nothing across that"));
        }
    }
}

/// The warning about a default input whose name says that it has another role.
fn other_role(name: &str, columns: &Columns) -> Option<String> {
    let advice = match names::loose(name).as_str() {
        "terminated" | "terminal" | "done" if columns.terminal.is_none() => {
            "if it marks an episode's end, pass it as --terminal"
        }
        "truncated" if columns.truncated.is_none() => {
            "if it marks a cut episode, pass it as --truncated"
        }
        _ if names::words(name).first()? == "next" => {
            "if it is only known later, leave it out with --inputs"
        }
        _ => return None,
    };
    Some(format!("column `{name}` is taken for an input; {advice}"))
}

/// One input for each label of a column, which is 1 where the column reads it.
pub(super) fn one_for_each_label(survey: &Survey, profile: &Profile) -> Vec<Reading> {
    let labels = profile.labels.iter().unique_by(|it| names::fold(&it.0));
    let reading = |(label, _): &(String, u64)| Reading {
        test: Some(equals(survey, profile, label)),
        ..Reading::plain(profile.column.clone())
    };
    labels.map(reading).collect()
}

/// In a column of text that is often empty, an empty cell says that nothing happened.
pub(super) fn equals(survey: &Survey, profile: &Profile, text: &str) -> Test {
    let is_sparse = survey.layout.form == Form::Table && 4 * profile.missing > profile.filled();
    match (is_sparse || profile.labels.len() == 1) && !profile.is_numeric() {
        true => Test::Marks(text.trim().to_owned()),
        false => Test::Equals(text.trim().to_owned()),
    }
}
