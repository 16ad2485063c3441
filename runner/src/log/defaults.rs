//! Picks the inputs where the user names none.

use anyhow::{Result, ensure};

use super::columns::{Columns, Reading, Test};
use super::gather::Form;
use super::names;
use super::profile::{Profile, Steps};

use super::survey::Survey;
use super::tally::{Tally, excerpt, list};

/// What a numeric column is, if it only tells where in the log a row stands.
pub(super) fn counts_time(survey: &Survey, index: usize) -> Option<&'static str> {
    let (names, profile) = (&survey.layout.names, &survey.profiles[index]);
    let Steps {
        all,
        rises,
        falls,
        counts_up,
        ..
    } = profile.steps;
    let name = names.written(index);
    // A clock starts again at a reboot. One that does so every few rows tells the state.
    let goes_on = rises > 0 && falls <= all / 2000 + u64::from(all > 20);
    let is_steady = goes_on && 2 * rises > all;
    let (is_time, is_index) = if names.is_headerless() {
        let is_clock = all >= 20 && is_steady && 10 * rises >= 9 * all;
        (is_clock && counts_up < all, is_clock)
    } else {
        // `T` is as often a temperature, and so must rise on most rows.
        let is_time = is_steady || (goes_on && falls == 0 && name.len() > 2);
        let is_index = is_steady || (goes_on && falls == 0 && counts_up == rises);
        (
            is_time && names::suggests_time(name),
            is_index && names::suggests_index(name),
        )
    };
    let role = if is_time { "a time" } else { "an index" };
    (profile.is_numeric() && (is_time || is_index || profile.is_counter())).then_some(role)
}

/// Why a numeric column that has no other role is still no default input.
pub(super) fn reason_to_leave_out(
    survey: &Survey,
    index: usize,
    columns: &Columns,
) -> Option<String> {
    let profile = &survey.profiles[index];
    let fullest = survey
        .profiles
        .iter()
        .filter(|other| other.is_numeric())
        .map(|other| other.numbers)
        .max();
    // A slow sensor keeps coming, and a value that is held need only start early.
    let silence = match columns.hold && profile.numbers > 1 {
        true => profile.first_row,
        false => profile.longest_wait.max(survey.rows - profile.last_row),
    };
    if let Some(role) = counts_time(survey, index) {
        Some(format!("it looks like {role}"))
    } else if 2 * profile.numbers < fullest.unwrap_or(0) && 10 * silence > survey.rows {
        Some("most rows have no number in it, for long stretches".to_owned())
    } else if columns.probabilities.is_some()
        && matches!(
            &*names::loose(survey.layout.names.written(index)),
            "action" | "actions" | "act"
        )
    {
        Some("a state's value must not depend on the logged action".to_owned())
    } else {
        None
    }
}

/// Whether a column is a default input unless there is a reason against it.
pub(super) fn is_candidate(profile: &Profile) -> bool {
    // A column that always says `No` is a label, not a measurement.
    let is_label = profile.flags > 0
        && profile.is_constant()
        && !profile
            .labels
            .iter()
            .any(|(label, _)| label.to_lowercase().parse::<bool>().is_ok());
    profile.is_numeric() && !is_label
}

/// Every numeric column with no other role, or failing that, the columns of labels.
pub(super) fn inputs(
    survey: &Survey,
    columns: &Columns,
    subjects: &[Reading],
    tally: &mut Tally,
) -> Result<Vec<Reading>> {
    let names = &survey.layout.names;
    let taken: Vec<_> = columns.roles().collect();
    let free =
        (0..names.len()).filter(|index| taken.iter().all(|column| column.number != index + 1));

    let (numeric, others): (Vec<_>, Vec<_>) =
        free.partition(|&index| is_candidate(&survey.profiles[index]));
    let reason = |index| reason_to_leave_out(survey, index, columns);
    let plain = |&index: &usize| Reading::plain(names.column(index));
    let mut inputs: Vec<_> = numeric
        .iter()
        .filter(|&&index| reason(index).is_none())
        .map(plain)
        .collect();
    if inputs.is_empty() && subjects.is_empty() {
        let holds_states = |&&index: &&usize| {
            let profile = &survey.profiles[index];
            profile.texts > 0 && !profile.is_time() && !profile.has_more_labels
        };
        inputs.extend(
            others
                .iter()
                .filter(holds_states)
                .flat_map(|&index| one_for_each_label(survey, index)),
        );
    }
    if inputs.is_empty() && subjects.is_empty() {
        inputs.extend(numeric.iter().map(plain));
    }

    let is_read = |index: usize| {
        inputs
            .iter()
            .chain(subjects)
            .any(|reading| reading.column.number == index + 1)
    };
    for &index in &numeric {
        let name = excerpt(names.get(index));
        match reason(index).filter(|_| !is_read(index)) {
            Some(reason) => tally.notes.push(format!(
                "column `{name}` is not an input: {reason} (--inputs can name it)"
            )),
            None if subjects.contains(&plain(&index)) => {}
            None => warn_of_role(&name, columns, tally),
        }
    }
    let unread: Vec<_> = others
        .into_iter()
        .filter(|&index| !is_read(index))
        .collect();
    report_text(survey, &unread, tally);
    ensure!(
        !inputs.is_empty() || !subjects.is_empty(),
        "there is no column of numbers to predict from; each input needs a column of its own. {}",
        names.choices()
    );
    Ok(inputs)
}

/// Says which columns are left out for their text, and warns where numbers are lost with it.
fn report_text(survey: &Survey, unread: &[usize], tally: &mut Tally) {
    let mut plain_text = Vec::new();
    for &index in unread {
        let (name, profile) = (
            excerpt(survey.layout.names.get(index)),
            &survey.profiles[index],
        );
        let is_list = |(label, _): &(String, u64)| {
            label.starts_with(['[', '(']) && label.contains(|c: char| c.is_ascii_digit())
        };
        if profile.numbers > profile.flags && !profile.is_time() {
            tally.warnings.push(format!(
                "column `{name}` is not an input, since it holds more text than numbers: {}; \
                 --missing names a text that stands for a missing reading",
                labels(profile)
            ));
        } else if profile.labels.first().is_some_and(is_list) {
            tally.warnings.push(format!("column `{name}` is not an input, since it holds lists; give each number a column of its own"));
        } else if !profile.is_time()
            && (profile.filled() > 0 || !survey.layout.names.written(index).is_empty())
        {
            plain_text.push(name);
        }
    }
    if !plain_text.is_empty() {
        tally.notes.push(format!(
            "not inputs, for want of numbers: {}",
            list(plain_text)
        ));
    }
}

/// Warns where a clock that `--time` does not name shows that the rows are not in order.
pub(super) fn warn_of_order(survey: &Survey, tally: &mut Tally) {
    let names = &survey.layout.names;
    for (index, profile) in survey.profiles.iter().enumerate() {
        let name = excerpt(names.get(index));
        let is_clock =
            profile.is_time() || (name.len() > 1 && names::suggests_time(names.written(index)));
        if is_clock && profile.runs_backwards() {
            tally.warnings.push(format!("column `{name}` runs backwards; if it is the time, sort the log with its oldest row first"));
        } else if profile.steps.falls > 0 && counts_time(survey, index) == Some("a time") {
            tally.warnings.push(format!("column `{name}` steps back, as at a restart; name it with --time to learn nothing across that"));
        }
    }
}

/// Warns of a default input whose name says that it has another role.
fn warn_of_role(name: &str, columns: &Columns, tally: &mut Tally) {
    let advice = match names::loose(name).as_str() {
        "terminated" | "terminal" | "done" if columns.terminal.is_none() => {
            "if it marks an episode's end, pass it as --terminal"
        }
        "truncated" if columns.truncated.is_none() => {
            "if it marks a cut episode, pass it as --truncated"
        }
        _ if names::words(name)
            .first()
            .is_some_and(|word| word == "next") =>
        {
            "if it is only known later, leave it out with --inputs"
        }
        _ => return,
    };
    tally
        .warnings
        .push(format!("column `{name}` is taken for an input; {advice}"));
}

/// One input for each label of a column, which is 1 where the column reads it.
pub(super) fn one_for_each_label(survey: &Survey, index: usize) -> Vec<Reading> {
    let profile = &survey.profiles[index];
    let mut labels: Vec<&str> = Vec::new();
    for (label, _) in &profile.labels {
        if !labels
            .iter()
            .any(|other| names::fold(other) == names::fold(label))
        {
            labels.push(label);
        }
    }
    let reading = |label| Reading {
        test: Some(equals(survey, index, label)),
        ..Reading::plain(survey.layout.names.column(index))
    };
    labels.into_iter().map(reading).collect()
}

/// In a column of text that is often empty, an empty cell says that nothing happened.
pub(super) fn equals(survey: &Survey, index: usize, text: &str) -> Test {
    let (profile, is_table) = (&survey.profiles[index], survey.layout.form == Form::Table);
    let is_sparse =
        (is_table && 4 * profile.missing > profile.filled()) || profile.labels.len() == 1;
    if is_sparse && !profile.is_numeric() {
        Test::Marks(text.trim().to_owned())
    } else {
        Test::Equals(text.trim().to_owned())
    }
}

/// A column's labels, for a message.
pub(super) fn labels(profile: &Profile) -> String {
    list(profile.labels.iter().map(|(label, _)| excerpt(label)))
}
