//! Sources of samples: tables, formulas, functions and programs.

mod command;
mod formula;
mod function;
mod input;
mod meaning;
mod samples;
mod table;

pub use command::{COMMAND_TIMEOUT, run_command};
pub use formula::Formula;
pub(crate) use formula::{Binary, Interval, Number, Step, Unary};
pub use function::{Answers, Function};
pub use input::Input;
pub(crate) use input::describe_point;
pub use meaning::{DateOrder, Meaning};
pub(crate) use meaning::{Labels, MOST_LABELS};
pub(crate) use samples::Origin;
pub use samples::Samples;
pub use table::{ColumnSummary, Form, Kind, Selection, Separator, Summary, Table, TableColumn, TableOptions};
