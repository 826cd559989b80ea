//! Rewrites that leave a program's results as they are.

use super::{Op, Program};

impl Program {
    /// Adds some of another program's outputs to this one's. What is computed twice or never read is left out.
    pub fn append(&mut self, other: &Self, outputs: &[usize]) {
        let mut needed = vec![false; other.ops.len()];
        outputs.iter().for_each(|&output| needed[output] = true);
        for at in (0..other.ops.len()).rev() {
            if needed[at] {
                other.ops[at].operands().into_iter().for_each(|operand| needed[operand] = true);
            }
        }
        let mut moved = vec![0; other.ops.len()];
        for at in (0..other.ops.len()).filter(|&at| needed[at]) {
            let mut op = other.ops[at].clone();
            op.operands_mut().into_iter().for_each(|operand| *operand = moved[*operand]);
            if let Op::Lookup(table, _) = &mut op {
                let grid = &other.tables[*table];
                *table = self.tables.iter().position(|known| known == grid).unwrap_or(self.tables.len());
                self.tables.extend((*table == self.tables.len()).then(|| grid.clone()));
            }
            moved[at] = self.ops.iter().position(|known| *known == op).unwrap_or_else(|| self.push(op));
        }
        self.outputs.extend(outputs.iter().map(|&output| moved[output]));
    }

    /// The program for one output alone.
    pub fn only(&self, output: usize) -> Self {
        let mut only = Self::new(self.word);
        only.append(self, &self.outputs[output..=output]);
        only
    }

    /// Without the operations that constants of 0 and 1 make idle.
    pub fn tidied(mut self) -> Self {
        let mut same: Vec<usize> = (0..self.ops.len()).collect();
        for at in 0..self.ops.len() {
            self.ops[at].operands_mut().into_iter().for_each(|operand| *operand = same[*operand]);
            // Emitters and costs look for a constant on the right.
            if let Op::Add(a, b) | Op::Multiply(a, b) | Op::Fraction(a, b) = self.ops[at]
                && self.constant_at(a).is_some()
                && self.constant_at(b).is_none()
            {
                self.ops[at]
                    .operands_mut()
                    .into_iter()
                    .zip([b, a])
                    .for_each(|(operand, swapped)| *operand = swapped);
            }
            let is = |value: usize, constant: f64| self.constant_at(value) == Some(constant);
            same[at] = match self.ops[at] {
                Op::Add(a, b) | Op::Subtract(a, b) if is(b, 0.0) => a,
                Op::Multiply(a, b) if is(b, 1.0) => a,
                Op::Multiply(_, b) | Op::Fraction(_, b) if is(b, 0.0) => b,
                Op::Shift(a, _) if is(a, 0.0) => a,
                _ => at,
            };
        }
        let mut tidy = Self::new(self.word);
        tidy.append(&self, &self.outputs.iter().map(|&output| same[output]).collect::<Vec<_>>());
        tidy
    }
}
