//! Picks the inputs where the user names none.

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};

use super::columns::Form;
use super::columns::{Columns, Reading, Test};
use super::names;
use super::profile::Profile;
use super::survey::Survey;
use super::tally::{Tally, excerpt, list};

const UNEVEN: &str = "it has a number only now and then. If an empty cell means none, pass --word \
                      COL:empty=0, and if the last value stands, --hold";

/// Why a numeric column that has no other role is still no default input.
pub(super) fn objection(survey: &Survey, profile: &Profile, columns: &Columns) -> Option<String> {
    let numeric = survey.profiles.iter().filter(|other| other.is_numeric());
    let fullest = numeric.map(|other| other.numbers).max();
    // A slow sensor keeps coming, and a value that is held need only start early.
    let silence = match columns.hold && profile.numbers > 1 {
        true => profile.first_row,
        false => profile.longest_wait.max(survey.rows - profile.last_row),
    };
    // A slow sensor also comes at a steady pace.
    let is_uneven = survey.layout.form == Form::Table
        && !columns.hold
        && profile.is_amount(survey.rows / 5)
        && silence * profile.numbers > 2 * survey.rows + 2 * profile.numbers;
    let name = names::loose(profile.written());
    let present = name.strip_prefix("next").or(name.strip_suffix("next"));
    let is_later = present.is_some_and(|name| survey.layout.names.named(name).is_some())
        || (name == "done" && columns.terminal.is_some() && profile.is_pulsed());
    if let Some(role) = profile.counts() {
        Some(format!("it looks like {role}"))
    } else if is_later {
        Some("it is known only after its row".to_owned())
    } else if is_uneven && profile.numbers < fullest.unwrap_or(0) {
        Some(UNEVEN.to_owned())
    } else if 2 * profile.numbers < fullest.unwrap_or(0) && 10 * silence > survey.rows {
        Some("most rows have no number in it, for long stretches".to_owned())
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
        if let Some(reason) = reason(profile).filter(|_| !is_read(profile)) {
            let note = format!("column `{name}` is not an input: {reason} (--inputs can name it)");
            match reason == UNEVEN {
                true => tally.warnings.push(note),
                false => tally.notes.push(note),
            }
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
