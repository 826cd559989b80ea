//! FANN's training format: the numbers of pairs, inputs and outputs, and then each pair's values.

use super::Fault;

/// The sizes that the first line gives.
#[derive(Clone, Copy)]
pub(super) struct Pairs {
    pub count: usize,
    pub inputs: usize,
    pub outputs: usize,
}

impl Pairs {
    /// Unless `is_certain`, the first pair must be on a line of its own, or on a line for each side.
    pub fn find(start: &str, is_certain: bool) -> Option<Self> {
        let mut lines = start.lines().filter(|line| !line.trim().is_empty()).map(str::split_whitespace);
        let sizes: Vec<usize> = lines
            .next()?
            .map(|size| size.parse::<u32>().ok().map(|size| size as usize))
            .collect::<Option<_>>()?;
        let [count @ (1..), inputs @ (1..), outputs @ (1..)] = sizes[..] else { return None };
        let widths: Vec<usize> = lines.take(2).map(Iterator::count).collect();
        (is_certain || widths == [inputs, outputs] || widths.first() == Some(&(inputs + outputs)))
            .then_some(Self { count, inputs, outputs })
    }

    /// The text with each pair on the line where it starts. `None` if it is a plain table of three columns.
    pub fn joined(self, text: &str) -> Result<Option<String>, Fault> {
        let (width, mut values, mut joined) = (self.inputs + self.outputs, 0, String::new());
        let (mut is_table, mut owed, mut has_sizes) = (true, 0, false);
        for line in text.lines() {
            let before = values;
            for value in line.split_whitespace().filter(|_| has_sizes) {
                if values % width == 0 {
                    joined.extend(std::iter::repeat_n('\n', std::mem::take(&mut owed).max(1)));
                }
                joined.extend([value, " "]);
                values += 1;
            }
            has_sizes |= !line.trim().is_empty();
            is_table &= [0, 3].contains(&(values - before));
            owed += 1;
        }
        match values == self.count.saturating_mul(width) {
            true => Ok(Some(joined)),
            false if is_table => Ok(None),
            false => Err((
                Some(1),
                format!(
                    "it starts as a FANN file of {} pairs of {width} values, but has {values} values; mend the sizes, or give --form rows",
                    self.count
                ),
            )),
        }
    }
}
