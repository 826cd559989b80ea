//! What a column's numbers stand for: themselves, labels or times.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

/// The most labels that a column may have.
pub(crate) const MOST_LABELS: usize = 256;

/// What the numbers of a column stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Meaning {
    /// Themselves.
    #[default]
    Number,
    /// Categories or classes. A value is a place in this list, from 0.
    Labels(Vec<String>),
    /// Seconds since 1970 in UTC. The order is that of the source's dates, if they needed one.
    Date(Option<DateOrder>),
    /// Seconds since midnight.
    TimeOfDay,
}

/// How to read a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DateOrder {
    /// Day, month, year.
    Dmy,
    /// Month, day, year.
    Mdy,
}

impl Meaning {
    /// Its labels, or none.
    pub fn labels(&self) -> &[String] {
        if let Self::Labels(labels) = self { labels } else { &[] }
    }

    /// The place of each text among its labels. As in a table, `Male` is `male`, and `1.0` is `1`.
    pub fn places(&self, texts: &[String]) -> Vec<Option<usize>> {
        let labels = Labels::of(self.labels());
        texts.iter().map(|text| labels.find(text)).collect()
    }

    pub(crate) fn is_number(&self) -> bool {
        *self == Self::Number
    }
}

/// Labels in the order in which they were met.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels {
    pub texts: Vec<String>,
    places: HashMap<String, usize>,
}

impl Labels {
    pub fn of(texts: &[String]) -> Self {
        let places = texts.iter().enumerate().map(|(at, text)| (key(text), at)).collect();
        Self { texts: texts.to_vec(), places }
    }

    pub fn find(&self, text: &str) -> Option<usize> {
        self.places.get(&key(text)).copied()
    }

    /// `None` if there is no room for another.
    pub fn find_or_add(&mut self, text: &str) -> Option<usize> {
        self.find(text).or_else(|| {
            (self.texts.len() < MOST_LABELS).then(|| {
                self.places.insert(key(text), self.texts.len());
                self.texts.push(text.to_owned());
                self.texts.len() - 1
            })
        })
    }

    /// Numbers by size and then texts by the alphabet, so that the order of the rows does not matter.
    pub fn sorted(&self) -> Self {
        let mut texts = self.texts.clone();
        let size = |text: &str| number(text).unwrap_or(f64::INFINITY);
        texts.sort_by(|a, b| size(a).total_cmp(&size(b)).then_with(|| key(a).cmp(&key(b))));
        Self::of(&texts)
    }
}

fn number(text: &str) -> Option<f64> {
    let truth = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text));
    truth.map(|truth| truth as f64).or_else(|| text.replace(',', ".").parse().ok())
}

/// What the spellings of one label share: `1.0` is `1`, and `Male` is `male`. But `mV` is not `MV`.
fn key(text: &str) -> String {
    match number(text) {
        Some(value) => (value + 0.0).to_string(),
        None if text.chars().count() > 2 || text.eq_ignore_ascii_case("no") => text.to_lowercase(),
        None => text.to_owned(),
    }
}
