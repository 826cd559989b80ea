//! Multiplies without a multiplier: trees of shifted terms.

use super::netlist::{Cell, Netlist, signed_width, width};

/// A cell times a power of two, and whether it is to be subtracted.
type Term = (usize, i32, bool);

/// The places of a number's digits in canonical signed-digit form, each with whether it is −1.
fn digits(mut value: i64) -> Vec<(i32, bool)> {
    let (mut digits, mut place) = (Vec::new(), 0);
    while value != 0 {
        if value & 1 == 1 {
            digits.push((place, value & 3 == 3));
            value -= 2 - (value & 3);
        }
        (value, place) = (value >> 1, place + 1);
    }
    digits
}

impl Netlist {
    /// For a multiply, the adders and the rows of gates that could take its place, and about how wide they are.
    pub fn soft_rows(&self, cell: usize) -> Option<[usize; 2]> {
        let Cell::Multiply(a, b) = self.cells[cell] else { return None };
        let [wide, narrow] =
            [usize::max, usize::min].map(|pick| pick(width(self.ranges[a]), width(self.ranges[b])));
        Some(self.constant_at(b).map_or([2 * narrow - 1, wide], |factor| {
            [digits(factor).len().max(1) - 1, width(self.ranges[a]) + 4]
        }))
    }

    /// The same netlist, with adders in place of these multiplies.
    pub fn softened(&self, is_soft: impl Fn(usize) -> bool) -> Self {
        let (mut soft, mut made) = (Self::default(), Vec::<usize>::new());
        soft.tables.clone_from(&self.tables);
        for (at, mut cell) in self.cells.iter().copied().enumerate() {
            cell.operands_mut().for_each(|operand| *operand = made[*operand]);
            let new = match cell {
                Cell::Multiply(a, b) if is_soft(at) => soft.shift_and_add(a, b),
                _ => soft.push(cell),
            };
            soft.narrow(new, self.ranges[at]);
            made.push(new);
        }
        soft.outputs = self.outputs.iter().map(|&output| made[output]).collect();
        soft
    }

    fn shift_and_add(&mut self, a: usize, b: usize) -> usize {
        let mut terms: Vec<Term> = if let Some(factor) = self.constant_at(b) {
            digits(factor).into_iter().map(|(place, is_negative)| (a, place, is_negative)).collect()
        } else {
            let [a, b] = if width(self.ranges[a]) < width(self.ranges[b]) { [b, a] } else { [a, b] };
            let (rows, sign) = (width(self.ranges[b]), signed_width(self.ranges[b]) - 1);
            let row = |place: usize| {
                let upper = self.push(Cell::Shift(b, -(place as i32)));
                let bit = self.push(Cell::Low(upper, 1));
                (self.push(Cell::Gate(a, bit)), place as i32, place == sign)
            };
            (0..rows).map(row).collect()
        };
        while terms.len() > 1 {
            terms = terms
                .chunks(2)
                .map(|pair| if let [low, high] = *pair { self.join(low, high) } else { pair[0] })
                .collect();
        }
        let zero = self.constant(0);
        let (sum, place, is_negative) = terms.pop().unwrap_or((zero, 0, false));
        let sum = if is_negative { self.push(Cell::Subtract(zero, sum)) } else { sum };
        self.push(Cell::Shift(sum, place))
    }

    fn join(&mut self, (low, place, is_low_negative): Term, (high, higher, is_high_negative): Term) -> Term {
        let high = self.push(Cell::Shift(high, higher - place));
        let sum = match (is_low_negative, is_high_negative) {
            (false, true) => Cell::Subtract(low, high),
            (true, false) => Cell::Subtract(high, low),
            _ => Cell::Add(low, high),
        };
        (self.push(sum), place, is_low_negative && is_high_negative)
    }
}
