//! Decides whether a target is a quantity or a class.

use std::borrow::Cow;

use super::Settings;
use crate::data::MOST_LABELS;
use crate::{Activation, Error, Meaning, Result, Samples};

/// The samples as these settings are to see them: a target has labels only if it holds classes.
pub(super) fn prepare<'a>(samples: &'a Samples, grid: &[Settings]) -> Result<Cow<'a, Samples>> {
    let (first, names) = (samples.input_names().len(), samples.target_names());
    let wish = grid.iter().find_map(|settings| settings.classify);
    let suits_classes = grid
        .iter()
        .all(|settings| matches!(settings.output_activation, Activation::Linear | Activation::Sigmoid));
    let labels = |target: usize| samples.meanings[first + target].labels();
    if wish == Some(false) || (wish.is_none() && names.len() > 1) {
        return samples.as_quantities();
    }
    if names.len() > 1 {
        return Err(Error::setting("classify", "a classifier has one target; name it with --target"));
    }
    let (prepared, count) = if labels(0).is_empty() {
        let mut values = Vec::new();
        let limit = if wish.is_some() { MOST_LABELS } else { 2 };
        let fits = samples.column(first).all(|value| {
            values.extend((!values.contains(&value)).then_some(value));
            values.len() <= limit
        });
        // Any two rows have two values.
        let is_binary = values.len() == 2
            && samples.len() > 2
            && suits_classes
            && !grid.iter().any(|settings| settings.plain);
        match (wish, fits) {
            (Some(_), false) => {
                return Err(Error::setting(
                    "classify",
                    format!("`{}` has more than {MOST_LABELS} values, too many for classes", names[0]),
                ));
            }
            (None, _) if !is_binary => return Ok(Cow::Borrowed(samples)),
            _ => values.sort_by(f64::total_cmp),
        }
        let place = |value: f64| values.partition_point(|&known| known < value) as f64;
        let mut placed = samples.clone();
        placed.column_mut(first).for_each(|value| *value = place(*value));
        placed.meanings[first] =
            Meaning::Labels(values.iter().map(|value| (value + 0.0).to_string()).collect());
        (Cow::Owned(placed), values.len())
    } else {
        (Cow::Borrowed(samples), labels(0).len())
    };
    if count < 2 {
        return Err(Error::Data(format!(
            "`{}` has only one class; choose another column with --target",
            names[0]
        )));
    }
    if !suits_classes {
        return Err(Error::setting("output-activation", "classes have softmax outputs; leave it out"));
    }
    Ok(prepared)
}
