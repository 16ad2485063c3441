//! Python's keywords as the library's requests.

use clap::ValueEnum;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tinytd::Activation;
use tinytd_runner::api::{
    self, FitRequest, Format, LearnerChoice, Length, NewRequest, Question, Range, Value,
};

use crate::{Error, raise, table};

/// Keywords that are not None. Those that may be repeated are lists.
pub struct Keywords<'a, 'py>(pub &'a Bound<'py, PyDict>);

fn refuse(name: &str, advice: &str) -> PyErr {
    Error::new_err(format!("{name}: {advice}"))
}

/// The choice that `text` names, for the keyword `name`.
pub fn choice<T: ValueEnum>(name: &str, text: &str) -> PyResult<T> {
    T::from_str(text, true).map_err(|_| {
        let choices = T::value_variants().iter().filter_map(T::to_possible_value);
        let choices: Vec<_> = choices.map(|it| format!("'{}'", it.get_name())).collect();
        refuse(
            name,
            &format!("give one of {}, not '{text}'", choices.join(", ")),
        )
    })
}

impl<'py> Keywords<'_, 'py> {
    /// The value of a keyword, or the default of its type.
    fn get<T: FromPyObjectOwned<'py> + Default>(&self, name: &str) -> PyResult<T> {
        let Some(given) = self.0.get_item(name)? else {
            return Ok(T::default());
        };
        given.extract().map_err(|error| {
            let (error, py): (PyErr, _) = (Into::into(error), self.0.py());
            match error.is_instance_of::<PyTypeError>(py) {
                true => PyTypeError::new_err(format!("{name}: {}", error.value(py))),
                false => refuse(name, &error.value(py).to_string()),
            }
        })
    }

    fn choice<T: ValueEnum>(&self, name: &str) -> PyResult<Option<T>> {
        let text: Option<String> = self.get(name)?;
        text.map(|text| choice(name, &text)).transpose()
    }

    fn lengths(&self, name: &str) -> PyResult<Vec<Length>> {
        let mut lengths = Vec::new();
        for given in self.get::<Vec<Bound<'py, PyAny>>>(name)? {
            // A length of 0 is refused by the library, with its advice.
            let rows = |rows: i64| Length::Rows(rows.try_into().unwrap_or(0));
            match table::value(&given)? {
                Some(Value::Text(text)) => {
                    lengths.extend(Length::parse_list(&text).map_err(|it| refuse(name, it))?);
                }
                Some(Value::Duration(nanos)) => lengths.push(Length::Time(nanos)),
                Some(Value::Integer(count)) => lengths.push(rows(count)),
                Some(Value::Double(count)) if count.fract() == 0.0 => {
                    lengths.push(rows(count as i64))
                }
                _ => lengths.push(rows(0)),
            }
        }
        Ok(lengths)
    }

    fn size(&self, name: &str) -> PyResult<Option<usize>> {
        let text: Option<String> = self.get(name)?;
        let size = text.map(|text| api::parse_size(&text)).transpose();
        size.map_err(|advice| refuse(name, advice))
    }

    fn count(&self, name: &str) -> PyResult<Option<usize>> {
        let text: Option<String> = self.get(name)?;
        let count = text.map(|text| api::parse_count(&text)).transpose();
        count.map_err(|advice| refuse(name, advice))
    }

    pub fn format(&self) -> PyResult<Format> {
        Ok(Format {
            pivot: self.get("pivot")?,
            values: self.get("values")?,
            missing: self.get("missing")?,
            words: self.get("word")?,
            time_unit: self.choice("time_unit")?,
            separator: self.choice("separator")?,
            decimal: self.choice("decimal")?,
            pattern: self.get("pattern")?,
            sheet: self.get("sheet")?,
            header: self.get("header")?,
            names: self.get("names")?,
            date_order: self.choice("date_order")?,
            encoding: self.get("encoding")?,
            ..Format::default()
        })
    }

    fn question(&self) -> PyResult<Question> {
        Ok(Question {
            signal: self.get("signal")?,
            reward: self.get("reward")?,
            gamma: self.get("gamma")?,
            horizon: self.lengths("horizon")?,
            until: self.get("until")?,
            ahead: self.lengths("ahead")?,
            within: self.lengths("within")?,
            lasting: self.lengths("lasting")?,
            period: self.lengths("period")?,
            interval: self.get("interval")?,
            action: self.get("action")?,
            choose: self.get("choose")?,
            time: self.get("time")?,
            series: self.get("series")?,
            hold: self.get("hold")?,
            angle: self.get("angle")?,
            as_is: self.get("as_is")?,
            inputs: self.get("inputs")?,
            terminal: self.get("terminal")?,
            truncated: self.get("truncated")?,
            target_prob: self.get("target_prob")?,
            behavior_prob: self.get("behavior_prob")?,
            format: self.format()?,
            ..Question::default()
        })
    }

    fn learner(&self) -> PyResult<LearnerChoice> {
        let named = |name: String| {
            let names: Vec<_> = Activation::ALL.iter().map(|it| it.name()).collect();
            let place = names.iter().position(|known| *known == name);
            let advice = || refuse("activation", &format!("give one of {}", names.join(", ")));
            place.map(|place| Activation::ALL[place]).ok_or_else(advice)
        };
        let activation: Option<String> = self.get("activation")?;
        Ok(LearnerChoice {
            algorithm: self.choice("algorithm")?,
            width: self.get("width")?,
            depth: self.get("depth")?,
            activation: activation.map(named).transpose()?,
        })
    }

    pub fn blank(&self) -> PyResult<NewRequest> {
        let ranges: Vec<(String, [f32; 2])> = self.get("range")?;
        let range = |(column, ends)| Range { column, ends };
        Ok(NewRequest {
            question: self.question()?,
            ranges: ranges.into_iter().map(range).collect(),
            step: self.lengths("step")?.pop(),
            ram: self.size("ram")?,
            flash: self.size("flash")?,
            instructions: self.count("instructions")?,
            seed: self.get("seed")?,
            output: self.get("output")?,
        })
    }

    pub fn fit(&self) -> PyResult<FitRequest> {
        let from: Option<Vec<u8>> = self.get("from_")?;
        Ok(FitRequest {
            question: self.question()?,
            ram: self.size("ram")?,
            flash: self.size("flash")?,
            instructions: self.count("instructions")?,
            from: from
                .map(api::Model::from_bytes)
                .transpose()
                .map_err(raise)?,
            seed: self.get("seed")?,
            learner: self.learner()?,
            output: self.get("output")?,
            report: self.get("report")?,
            page: true,
        })
    }
}
