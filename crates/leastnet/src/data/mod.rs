//! Sources of samples: tables, formulas and programs.

mod command;
mod formula;
mod input;
mod samples;
mod table;

pub use command::run_command;
pub use formula::Formula;
pub use input::Input;
pub(crate) use samples::Origin;
pub use samples::Samples;
pub use table::{ColumnSummary, Kind, Selection, Separator, Table, TableColumn, TableOptions};
