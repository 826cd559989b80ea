//! Bytes of flash, time and bytes of stack for each [`Item`]. `benchmarks/run prices` prints these tables.

use strum::EnumCount;

use super::cost::Item;
use super::{Chip, Word};

type Prices = [[f64; 3]; Item::COUNT];

pub(super) fn of(chip: Chip, word: Word) -> Option<&'static Prices> {
    match (chip, word) {
        (Chip::Avr, Word::I16) => Some(&AVR),
        (Chip::Avr, _) => Some(&AVR_WIDE),
        (Chip::CortexM0, _) => Some(&CORTEX_M0),
        (Chip::CortexM4f, Word::F32) => Some(&CORTEX_M4F_FLOAT),
        (Chip::CortexM4f, _) => Some(&CORTEX_M4F),
        (Chip::Host, _) => None,
    }
}

const AVR: Prices = [
    [0.9, 7.3, 1.2],   // Function
    [4.9, 6.6, 0.5],   // Input
    [6.0, 4.0, 0.0],   // Output
    [5.0, 1.8, 0.0],   // Add
    [0.0, 0.0, 0.0],   // AddSmall
    [2.1, 1.0, 0.0],   // AddShifted
    [4.0, 2.1, 0.2],   // AddLarge
    [7.6, 36.3, 0.2],  // Multiply
    [0.0, 0.0, 0.0],   // MultiplySmall
    [16.6, 10.1, 0.0], // MultiplyShifted
    [13.2, 36.2, 0.7], // MultiplyLarge
    [0.0, 0.0, 0.0],   // Negative
    [0.0, 0.0, 0.0],   // Copy
    [37.3, 0.0, 0.2],  // Routine
    [0.0, 0.0, 0.0],   // Shift
    [4.7, 2.5, 0.0],   // ShiftBit
    [9.6, 0.0, 0.0],   // ShiftLoop
    [0.0, 2.8, 0.0],   // LoopBit
    [7.8, 7.6, 0.3],   // ClampEnd
    [5.3, 3.6, 0.0],   // Lookup
    [9.0, 10.7, 0.3],  // Call
    [25.3, 23.0, 0.5], // Axis
    [11.4, 3.1, 0.0],  // WideGain
    [30.0, 30.0, 0.0], // ManyCells
    [47.9, 63.4, 1.3], // Lerp
    [33.7, 23.2, 0.1], // CoarseLerp
    [0.0, 0.0, 0.0],   // SignedLerp
    [0.0, 0.0, 0.1],   // DeepLerp
    [0.0, 0.0, 0.0],   // Tanh
    [11.1, 9.8, 2.0],  // Saved
    [8.9, 8.2, 0.3],   // Spilled
    [2.3, 2.4, 0.0],   // Reload
];

const AVR_WIDE: Prices = [
    [18.3, 23.4, 5.3],  // Function
    [12.5, 6.6, 0.7],   // Input
    [6.0, 4.0, 0.0],    // Output
    [10.5, 8.7, 0.4],   // Add
    [9.1, 4.2, 0.5],    // AddSmall
    [10.6, 4.3, 0.0],   // AddShifted
    [5.2, 3.9, 0.0],    // AddLarge
    [15.7, 79.0, 0.0],  // Multiply
    [10.9, 31.1, 0.0],  // MultiplySmall
    [16.0, 45.6, 0.0],  // MultiplyShifted
    [14.2, 47.9, 0.0],  // MultiplyLarge
    [1.9, 7.0, 0.0],    // Negative
    [3.8, 3.9, 0.3],    // Copy
    [60.5, 0.0, 5.3],   // Routine
    [5.1, 2.4, 0.0],    // Shift
    [5.7, 3.0, 0.0],    // ShiftBit
    [13.4, 0.0, 0.0],   // ShiftLoop
    [0.0, 6.9, 0.0],    // LoopBit
    [16.4, 9.1, 0.2],   // ClampEnd
    [16.7, 8.8, 0.0],   // Lookup
    [27.1, 42.6, 2.3],  // Call
    [44.1, 66.9, 4.1],  // Axis
    [3.9, 3.8, 0.0],    // WideGain
    [0.0, 0.0, 0.0],    // ManyCells
    [67.4, 112.2, 2.2], // Lerp
    [0.0, 0.0, 0.0],    // CoarseLerp
    [4.3, 2.1, 0.0],    // SignedLerp
    [0.0, 0.0, 0.0],    // DeepLerp
    [0.0, 0.0, 0.0],    // Tanh
    [19.4, 20.0, 2.5],  // Saved
    [7.7, 14.6, 0.0],   // Spilled
    [1.0, 5.9, 0.0],    // Reload
];

const CORTEX_M0: Prices = [
    [0.0, 2.5, 0.6],  // Function
    [3.7, 1.7, 0.9],  // Input
    [2.0, 1.0, 0.0],  // Output
    [1.7, 1.1, 0.3],  // Add
    [1.5, 0.9, 0.0],  // AddSmall
    [4.1, 2.1, 0.0],  // AddShifted
    [7.7, 1.8, 0.0],  // AddLarge
    [2.1, 0.9, 0.0],  // Multiply
    [3.4, 1.6, 0.0],  // MultiplySmall
    [7.0, 2.9, 0.4],  // MultiplyShifted
    [7.7, 1.6, 0.0],  // MultiplyLarge
    [1.5, 0.9, 0.3],  // Negative
    [2.4, 0.9, 0.0],  // Copy
    [0.0, 0.0, 0.6],  // Routine
    [1.9, 1.2, 0.0],  // Shift
    [0.0, 0.0, 0.6],  // ShiftBit
    [0.0, 0.0, 0.0],  // ShiftLoop
    [0.0, 0.0, 0.0],  // LoopBit
    [6.9, 2.7, 0.6],  // ClampEnd
    [12.3, 3.7, 1.7], // Lookup
    [10.3, 3.7, 2.4], // Call
    [13.3, 6.6, 2.0], // Axis
    [3.4, 0.1, 0.1],  // WideGain
    [0.0, 0.0, 0.0],  // ManyCells
    [9.1, 5.4, 1.1],  // Lerp
    [0.0, 0.0, 0.0],  // CoarseLerp
    [2.7, 1.2, 2.1],  // SignedLerp
    [0.0, 0.1, 0.0],  // DeepLerp
    [0.0, 0.0, 0.0],  // Tanh
    [0.8, 0.2, 2.6],  // Saved
    [0.4, 0.0, 0.0],  // Spilled
    [0.9, 0.3, 0.0],  // Reload
];

const CORTEX_M4F: Prices = [
    [0.0, 2.8, 0.6],  // Function
    [3.9, 1.2, 1.0],  // Input
    [2.0, 1.0, 0.0],  // Output
    [1.1, 0.0, 0.3],  // Add
    [1.3, 0.5, 0.0],  // AddSmall
    [3.6, 0.8, 0.0],  // AddShifted
    [4.8, 1.0, 0.0],  // AddLarge
    [3.1, 1.5, 0.0],  // Multiply
    [4.6, 1.6, 0.1],  // MultiplySmall
    [8.1, 1.9, 0.3],  // MultiplyShifted
    [7.2, 1.9, 0.0],  // MultiplyLarge
    [1.3, 0.0, 0.0],  // Negative
    [1.1, 0.0, 0.1],  // Copy
    [0.0, 0.0, 0.6],  // Routine
    [1.4, 0.7, 0.0],  // Shift
    [0.0, 0.0, 0.3],  // ShiftBit
    [0.0, 0.0, 0.0],  // ShiftLoop
    [0.0, 0.0, 0.0],  // LoopBit
    [5.4, 2.8, 0.5],  // ClampEnd
    [12.0, 2.6, 1.5], // Lookup
    [10.0, 5.6, 1.6], // Call
    [12.7, 5.5, 1.9], // Axis
    [3.2, 0.1, 0.2],  // WideGain
    [0.0, 0.0, 0.0],  // ManyCells
    [9.5, 3.4, 0.6],  // Lerp
    [0.0, 0.0, 0.0],  // CoarseLerp
    [2.5, 0.2, 1.4],  // SignedLerp
    [0.0, 0.0, 0.0],  // DeepLerp
    [0.0, 0.0, 0.0],  // Tanh
    [1.2, 0.3, 2.2],  // Saved
    [1.3, 0.2, 0.0],  // Spilled
    [0.6, 0.1, 0.0],  // Reload
];

const CORTEX_M4F_FLOAT: Prices = [
    [0.0, 2.8, 0.0],    // Function
    [4.0, 1.0, 0.0],    // Input
    [4.0, 1.0, 0.0],    // Output
    [1.6, 0.5, 0.0],    // Add
    [0.0, 0.0, 0.0],    // AddSmall
    [0.0, 0.0, 0.0],    // AddShifted
    [9.1, 1.1, 0.0],    // AddLarge
    [4.1, 1.1, 0.0],    // Multiply
    [0.0, 0.0, 0.0],    // MultiplySmall
    [0.0, 0.0, 0.0],    // MultiplyShifted
    [10.6, 1.5, 0.0],   // MultiplyLarge
    [0.0, 0.0, 0.0],    // Negative
    [0.0, 0.0, 0.0],    // Copy
    [0.0, 0.0, 0.0],    // Routine
    [0.0, 0.0, 0.0],    // Shift
    [0.0, 0.0, 0.0],    // ShiftBit
    [0.0, 0.0, 0.0],    // ShiftLoop
    [0.0, 0.0, 0.0],    // LoopBit
    [22.4, 5.2, 0.0],   // ClampEnd
    [0.0, 0.0, 0.0],    // Lookup
    [8.4, 3.0, 1.1],    // Call
    [0.0, 0.0, 0.0],    // Axis
    [0.0, 0.0, 0.0],    // WideGain
    [0.0, 0.0, 0.0],    // ManyCells
    [0.0, 0.0, 0.0],    // Lerp
    [0.0, 0.0, 0.0],    // CoarseLerp
    [0.0, 0.0, 0.0],    // SignedLerp
    [0.0, 0.0, 0.0],    // DeepLerp
    [140.3, 31.2, 0.4], // Tanh
    [0.0, 0.0, 0.0],    // Saved
    [0.0, 0.0, 0.0],    // Spilled
    [0.0, 0.0, 0.0],    // Reload
];
