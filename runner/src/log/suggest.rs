//! A `fit` command to start from, for `tinytd inspect`.

use super::columns::Time;
use super::gather::Sorted;
use super::source::STANDARD_INPUT;
use super::survey::Survey;
use super::{defaults, suspect};

/// A command that predicts the last of the readings some 20 rows ahead, `step` seconds each.
pub(super) fn suggest(survey: &Survey, time: Option<&Time>, step: Option<f64>) -> Option<String> {
    const HORIZONS: [(&str, f64); 9] = [
        ("10ms", 0.01),
        ("100ms", 0.1),
        ("1s", 1.0),
        ("10s", 10.0),
        ("60s", 60.0),
        ("10min", 600.0),
        ("1h", 3600.0),
        ("1d", 86_400.0),
        ("7d", 604_800.0),
    ];
    let (names, format) = (&survey.layout.names, &survey.format);
    let series = survey.series.as_ref().and_then(|text| names.meant(text));
    let is_reading = |&at: &usize| {
        let is_key = series == Some(at)
            || time.is_some_and(|time| time.columns().contains(&&names.column(at)));
        let profile = &survey.profiles[at];
        profile.is_numeric()
            && !profile.is_constant()
            && !is_key
            && defaults::counts_time(survey, at).is_none()
    };
    let readings: Vec<_> = (0..names.len()).filter(is_reading).collect();
    let reward = names.named("reward");
    let subject = reward.or(readings.last().copied())?;
    let horizon = step.map(|step| {
        HORIZONS
            .into_iter()
            .find(|&(_, seconds)| seconds >= 10.0 * step)
            .map_or("365d", |(text, _)| text)
    });
    let horizon = horizon.filter(|_| reward.is_none());
    let name = |at: usize| match names.written(at) {
        "" => (at + 1).to_string(),
        _ => names.get(at).to_owned(),
    };
    let file = if survey.source.name == STANDARD_INPUT {
        "-"
    } else {
        &survey.source.name
    };
    let mut words = vec!["tinytd".to_owned(), "fit".into(), file.into()];
    let mut add = |flag: &str, value: Option<String>| {
        words.extend(
            value
                .into_iter()
                .flat_map(|value| [format!("--{flag}"), value]),
        )
    };
    // The flags that this log was read with, under the names that the command line has for them.
    for (flag, value) in serde_json::to_value(format).ok()?.as_object()? {
        let values = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        for value in values {
            add(
                &flag.replace('_', "-"),
                Some(value.as_str().map_or(value.to_string(), str::to_owned)),
            );
        }
    }
    let doubt = survey
        .sorted
        .as_ref()
        .and_then(Sorted::doubt)
        .map(|(column, _)| column);
    add("series", survey.series.as_ref().or(doubt).cloned());
    add(
        if reward.is_some() { "reward" } else { "signal" },
        Some(name(subject)),
    );
    add(
        "terminal",
        ["terminated", "done"]
            .into_iter()
            .find_map(|flag| names.named(flag))
            .map(name),
    );
    add("truncated", names.named("truncated").map(name));
    add("time", time.map(Time::flag));
    add("horizon", horizon.map(str::to_owned));
    add("gamma", horizon.is_none().then(|| "0.95".into()));
    for &at in readings.iter().filter(|&&at| suspect::is_angle(survey, at)) {
        add("angle", Some(name(at)));
    }
    if horizon.is_some()
        && doubt.is_none()
        && readings
            .iter()
            .any(|&at| survey.profiles[at].is_written_on_change())
    {
        words.push("--hold".into());
    }
    words.extend(["-o".into(), "model.tinytd".into()]);
    Some(shell_words::join(words).replace(char::is_control, " "))
}
