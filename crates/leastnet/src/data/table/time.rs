//! Dates and times of day, as seconds.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;

use crate::{DateOrder, Meaning};

const DATES: [&str; 13] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%a, %d %b %Y",
];
const DAY_FIRST: [&str; 3] = ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"];
const TIMES: [&str; 7] =
    ["%H:%M:%S%.f", "%H:%M", "%H:%M:%S%.f %:z", "%H:%M:%S%.f %z", "%I:%M:%S %p", "%I:%M %p", "%H.%M.%S"];
/// The format `%Y` would also take the day of `10/03/04` for a year.
const FIRST_YEAR: i16 = 1000;

/// How a column's timestamps can be read, judged by some of them.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reading {
    Settled(Meaning),
    /// Such a date could have the day or the month first.
    Doubtful(String),
}

impl Reading {
    /// `None` unless nearly all the texts are timestamps.
    pub fn of(texts: &[&str]) -> Option<Self> {
        let misses = |meaning: &Meaning| {
            let allowed = texts.len() / 10;
            let misses =
                texts.iter().filter(|text| seconds(text, meaning).is_none()).take(allowed + 1).count();
            (misses <= allowed).then_some(misses)
        };
        let [plain, day, month] = [None, Some(DateOrder::Dmy), Some(DateOrder::Mdy)].map(Meaning::Date);
        let readings = [plain, day, month, Meaning::TimeOfDay];
        let counts = readings.each_ref().map(misses);
        let (_, best) = (0..readings.len()).filter_map(|at| Some((counts[at]?, at))).min()?;
        let differs = |text: &&&str| seconds(text, &readings[1]) != seconds(text, &readings[2]);
        Some(match texts.iter().filter(|_| best == 1 && counts[1] == counts[2]).find(differs) {
            Some(text) => Self::Doubtful((*text).to_owned()),
            None => Self::Settled(readings[best].clone()),
        })
    }
}

/// A date without an offset from UTC is taken to be in UTC.
pub(super) fn seconds(text: &str, meaning: &Meaning) -> Option<f64> {
    let Meaning::Date(order) = meaning else { return time_of_day(text) };
    let ordered =
        order.map_or(&[][..], |order| if order == DateOrder::Dmy { &DAY_FIRST } else { &MONTH_FIRST });
    DATES.iter().chain(ordered).find_map(|format| {
        let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let date = parts.to_date().ok().filter(|date| date.year() >= FIRST_YEAR)?;
        let time = match text.get(length..)? {
            "" => 0.0,
            rest => time_of_day(rest.strip_prefix(['T', ' ', ',', '_'])?.trim_start())?,
        };
        Some(date.duration_since(Date::constant(1970, 1, 1)).as_secs_f64() + time)
    })
}

fn time_of_day(text: &str) -> Option<f64> {
    let text = text.trim_end_matches('Z').trim_end_matches("UTC").trim_end();
    let parts = TIMES.iter().find_map(|format| BrokenDownTime::parse(format, text).ok())?;
    let offset = parts.offset().map_or(0, |offset| offset.seconds());
    Some(parts.to_time().ok()?.duration_since(Time::midnight()).as_secs_f64() - f64::from(offset))
}
