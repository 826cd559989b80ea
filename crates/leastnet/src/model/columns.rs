//! Finds a model's columns in another table.

use super::Model;
use crate::{Column, Result, Samples, Selection, Table};

impl Model {
    /// Reads this model's inputs and targets from a table.
    ///
    /// Columns that `selection` does not name are matched by name, or by position if the table or the
    /// model has no names.
    pub fn samples_from(&self, table: Table, selection: &Selection) -> Result<Samples> {
        let mut columns = self.locate(&table, &selection.inputs, false)?;
        columns.extend(self.locate(&table, &selection.targets, true)?);
        table.read_samples(&columns, self.inputs.len(), selection.sample)
    }

    pub(super) fn locate(&self, table: &Table, named: &[String], targets: bool) -> Result<Vec<usize>> {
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
            origin if table.has_header() && origin.as_ref().is_none_or(|origin| origin.has_header) => {
                wanted.iter().map(|column| table.find_name(&column.name)).collect()
            }
            Some(origin) if origin.columns == found => Ok(origin.positions[places].to_vec()),
            _ => {
                let usable: Vec<usize> =
                    (0..found).filter(|&at| table.columns()[at].kind != crate::Kind::RowNumber).collect();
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
