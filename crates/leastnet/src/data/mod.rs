//! Sources of samples: tables, formulas and programs.

mod command;
mod formula;
mod input;
mod meaning;
mod samples;
mod table;

pub use command::run_command;
pub(crate) use command::run_command_at;
pub use formula::Formula;
pub(crate) use formula::{Binary, Interval, Number, Step, Unary};
pub use input::Input;
pub(crate) use input::describe_point;
pub use meaning::{DateOrder, Meaning};
pub(crate) use meaning::{Labels, MOST_LABELS};
pub(crate) use samples::Origin;
pub use samples::Samples;
pub use table::{ColumnSummary, Form, Kind, Selection, Separator, Summary, Table, TableColumn, TableOptions};
