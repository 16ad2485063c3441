//! A `fit` command to start from, for `tinytd inspect`.

use itertools::Itertools;

use super::columns::Time;
use super::moment::{duration, seconds};
use super::profile::Profile;
use super::source::STANDARD_INPUT;
use super::survey::Survey;

const HORIZONS: [&str; 9] = [
    "10ms", "100ms", "1s", "10s", "60s", "10min", "1h", "1d", "7d",
];

/// A command that predicts the last of the readings some 20 rows ahead, `step` seconds each.
pub(super) fn suggest(survey: &Survey, time: Option<&Time>, step: Option<f64>) -> Option<String> {
    let named = |name| Some(&survey.profiles[survey.layout.names.named(name)?]);
    let series = survey.series_column().unwrap_or(None);
    let is_reading = |it: &&Profile| {
        let is_key = series == Some(it.column.index())
            || time.is_some_and(|time| time.columns().contains(&it.column));
        it.is_numeric() && !it.is_constant() && !is_key && it.counts().is_none()
    };
    let readings = survey.profiles.iter().filter(is_reading).collect_vec();
    let (outcome, subject) = match named("reward") {
        Some(reward) => ("reward", reward),
        None => ("signal", *readings.last()?),
    };
    let horizon = step.filter(|_| outcome == "signal").map(|step| {
        let reaches = |text: &&str| duration(text).map(seconds) >= Some(10.0 * step);
        HORIZONS.into_iter().find(reaches).unwrap_or("365d")
    });
    let name = |profile: &Profile| match profile.written() {
        "" => profile.column.number.to_string(),
        _ => profile.name().to_owned(),
    };
    let file = Some(&*survey.source.name).filter(|&name| name != STANDARD_INPUT);
    let mut words = vec![
        "tinytd".to_owned(),
        "fit".into(),
        file.unwrap_or("-").into(),
    ];
    let mut add = |flag: &str, value: Option<String>| {
        words.extend(value.into_iter().flat_map(|it| [format!("--{flag}"), it]));
    };
    // The flags that this log was read with, under the names that the command line has for them.
    for (flag, value) in serde_json::to_value(&survey.format).ok()?.as_object()? {
        for value in value.as_array().unwrap_or(&vec![value.clone()]) {
            let text = value.as_str().map_or(value.to_string(), str::to_owned);
            add(&flag.replace('_', "-"), Some(text));
        }
    }
    let sorted = survey.sorted.as_ref();
    let doubt = sorted.and_then(|sorted| Some(&sorted.doubt.as_ref()?.0));
    add("series", survey.series.as_ref().or(doubt).cloned());
    add(outcome, Some(name(subject)));
    add("terminal", named("terminated").or(named("done")).map(name));
    add("truncated", named("truncated").map(name));
    add("time", time.map(Time::flag));
    add("horizon", horizon.map(str::to_owned));
    add("gamma", horizon.is_none().then(|| "0.95".into()));
    for angle in readings.iter().filter(|it| it.wraps()) {
        add("angle", Some(name(angle)));
    }
    words.extend(["-o".into(), "model.tinytd".into()]);
    Some(shell_words::join(words).replace(char::is_control, " "))
}
