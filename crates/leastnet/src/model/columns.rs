//! A model's columns: their names and ranges, and where they are in another table.

use super::Model;
use crate::{Column, Error, Input, Kind, Result, Samples, Selection, Table};

impl Model {
    /// Reads this model's inputs and targets from a table.
    ///
    /// Columns that `selection` does not name are matched by name, or by position if the table or the
    /// model has no names.
    pub fn samples_from(&self, mut table: Table, selection: &Selection) -> Result<Samples> {
        let mut columns = self.locate(&mut table, &selection.inputs, false)?;
        columns.extend(self.locate(&mut table, &selection.targets, true)?);
        let own: Vec<&Column> = self.inputs.iter().chain(&self.outputs).collect();
        let was_trained_on = |at: usize, value: f64| {
            own[at].has_range() && (own[at].range[0]..=own[at].range[1]).contains(&value)
        };
        let mut samples =
            table.read_samples(&columns, self.inputs.len(), selection.sample, was_trained_on)?;
        for (at, column) in self.inputs.iter().enumerate() {
            samples.skip_labels_beyond(at, column.meaning.labels().len())?;
        }
        Ok(samples)
    }

    /// Whether its inputs have names of their own, and not just `c1`, `c2`, …
    pub fn has_names(&self) -> bool {
        self.origin.as_ref().is_none_or(|origin| origin.has_header)
    }

    /// Names the inputs and the outputs, in order. An empty list leaves its side as it is.
    pub fn with_names(mut self, inputs: &[String], outputs: &[String]) -> Result<Self> {
        for (option, columns, names) in
            [("inputs", &mut self.inputs, inputs), ("target", &mut self.outputs, outputs)]
        {
            let is_repeated = |at: usize| names[..at].contains(&names[at]);
            if ![0, columns.len()].contains(&names.len()) || (0..names.len()).any(is_repeated) {
                return Err(Error::setting(
                    option,
                    format!("give a name of its own to each of {}", list(columns)),
                ));
            }
            columns.iter_mut().zip(names).for_each(|(column, name)| column.name.clone_from(name));
        }
        self.origin.iter_mut().for_each(|origin| origin.has_header |= !inputs.is_empty());
        Ok(self)
    }

    /// Sets the ranges of a net's inputs. Inputs without names take theirs from `ranges`, if it has one for each.
    pub fn with_ranges(mut self, ranges: &[Input]) -> Result<Self> {
        if self.code().is_some() && !ranges.is_empty() {
            return Err(Error::setting("range", "fitted code has the ranges that it was fitted over"));
        }
        let is_new = |range: &Input| self.inputs.iter().all(|input| input.name != range.name);
        if !self.has_names() && ranges.len() == self.inputs.len() && ranges.iter().all(is_new) {
            self =
                self.with_names(&ranges.iter().map(|range| range.name.clone()).collect::<Vec<_>>(), &[])?;
        }
        let names = list(&self.inputs);
        for range in ranges {
            match self
                .inputs
                .iter_mut()
                .find(|input| input.name == range.name && input.meaning.labels().is_empty())
            {
                Some(input) => (input.range, input.integer) = (range.range, range.integer),
                None => {
                    return Err(Error::setting(
                        "range",
                        format!("`{}` is not a numeric input; the model has {names}", range.name),
                    ));
                }
            }
        }
        Ok(self)
    }

    /// Finds the inputs or the targets, and has the table read them as the training table was read.
    pub(super) fn locate(&self, table: &mut Table, named: &[String], targets: bool) -> Result<Vec<usize>> {
        let places = self.find(table, named, targets)?;
        self.origin.iter().for_each(|origin| table.add_missing(&origin.missing));
        let columns = if targets { &self.outputs } else { &self.inputs };
        places.iter().zip(columns).try_for_each(|(&at, column)| table.read_as(at, &column.meaning))?;
        Ok(places)
    }

    fn find(&self, table: &Table, named: &[String], targets: bool) -> Result<Vec<usize>> {
        let (inputs, all, found) =
            (self.inputs.len(), self.inputs.len() + self.outputs.len(), table.columns().len());
        let (wanted, places) = if targets { (&self.outputs, inputs..all) } else { (&self.inputs, 0..inputs) };
        if !named.is_empty() {
            let columns = table.find_all(named)?;
            return match columns.len() {
                count if count == wanted.len() => Ok(columns),
                count => Err(table.error(format!(
                    "{count} columns are named, but the model has {}: {}",
                    wanted.len(),
                    list(wanted)
                ))),
            };
        }
        match &self.origin {
            _ if table.has_header() && self.has_names() => {
                wanted.iter().map(|column| table.find_name(&column.name)).collect()
            }
            Some(origin) if origin.columns == found => Ok(origin.positions[places].to_vec()),
            _ => {
                let usable: Vec<usize> = (0..found)
                    .filter(|&at| {
                        found == all
                            || found == inputs
                            || !matches!(table.columns()[at].kind, Kind::RowNumber | Kind::Empty)
                    })
                    .collect();
                if usable.len() == all || (usable.len() == inputs && !targets) {
                    return Ok(usable[places].to_vec());
                }
                let (option, found) = (if targets { "--target" } else { "--inputs" }, usable.len());
                Err(table.error(format!(
                    "it has {found} columns, and no names to find {} by; give their positions with {option}",
                    list(wanted)
                )))
            }
        }
    }
}

fn list(columns: &[Column]) -> String {
    columns.iter().map(|column| format!("`{}`", column.name)).collect::<Vec<_>>().join(", ")
}
