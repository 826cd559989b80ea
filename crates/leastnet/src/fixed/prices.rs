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
        (Chip::Host | Chip::Ice40, _) => None,
    }
}

const AVR: Prices = [
    [1.4, 6.4, 1.6],   // Function
    [4.9, 8.2, 0.2],   // Input
    [6.0, 4.0, 0.0],   // Output
    [4.8, 1.6, 0.0],   // Add
    [0.0, 0.0, 0.0],   // AddSmall
    [2.2, 1.1, 0.0],   // AddShifted
    [4.2, 1.7, 0.0],   // AddLarge
    [6.2, 36.0, 0.0],  // Multiply
    [0.0, 0.0, 0.0],   // MultiplySmall
    [14.7, 10.8, 0.0], // MultiplyShifted
    [10.4, 37.1, 0.1], // MultiplyLarge
    [0.0, 0.0, 0.0],   // Negative
    [0.0, 0.0, 0.0],   // Copy
    [41.4, 0.0, 1.4],  // Routine
    [0.0, 0.0, 0.0],   // Shift
    [4.5, 2.5, 0.0],   // ShiftBit
    [11.3, 0.0, 0.0],  // ShiftLoop
    [0.0, 4.1, 0.0],   // LoopBit
    [7.9, 6.4, 0.1],   // ClampEnd
    [4.9, 3.4, 0.0],   // Lookup
    [9.8, 9.9, 0.3],   // Call
    [25.0, 21.7, 0.2], // Axis
    [11.2, 4.2, 0.0],  // WideGain
    [30.0, 30.0, 0.0], // ManyCells
    [48.2, 62.5, 0.5], // Lerp
    [33.7, 23.6, 0.4], // CoarseLerp
    [0.0, 0.1, 0.0],   // SignedLerp
    [0.0, 0.0, 0.0],   // DeepLerp
    [0.0, 0.0, 0.0],   // Tanh
    [12.9, 8.6, 2.0],  // Saved
    [7.8, 6.5, 2.4],   // Spilled
    [1.4, 1.5, 0.0],   // Reload
    [0.4, 0.1, 0.0],   // Crowding
];

const AVR_WIDE: Prices = [
    [18.9, 26.8, 6.2],  // Function
    [7.0, 4.0, 0.3],    // Input
    [6.0, 4.0, 0.0],    // Output
    [8.8, 7.1, 0.4],    // Add
    [9.2, 4.1, 0.4],    // AddSmall
    [9.2, 4.4, 0.0],    // AddShifted
    [7.6, 4.3, 0.0],    // AddLarge
    [13.7, 74.1, 0.0],  // Multiply
    [12.8, 32.6, 0.1],  // MultiplySmall
    [9.4, 41.6, 0.0],   // MultiplyShifted
    [13.5, 44.4, 0.0],  // MultiplyLarge
    [2.0, 6.6, 0.0],    // Negative
    [4.1, 3.9, 0.0],    // Copy
    [80.3, 0.0, 6.2],   // Routine
    [6.5, 2.4, 0.1],    // Shift
    [5.3, 2.9, 0.4],    // ShiftBit
    [13.4, 0.0, 0.0],   // ShiftLoop
    [0.0, 7.4, 0.0],    // LoopBit
    [10.9, 9.3, 0.0],   // ClampEnd
    [13.1, 8.3, 0.0],   // Lookup
    [28.9, 42.0, 2.3],  // Call
    [37.3, 61.5, 2.8],  // Axis
    [3.9, 3.5, 0.0],    // WideGain
    [0.0, 0.0, 0.0],    // ManyCells
    [70.1, 116.2, 2.7], // Lerp
    [0.0, 0.0, 0.0],    // CoarseLerp
    [4.5, 2.0, 0.3],    // SignedLerp
    [0.0, 0.0, 0.0],    // DeepLerp
    [0.0, 0.0, 0.0],    // Tanh
    [14.5, 11.3, 1.6],  // Saved
    [5.9, 9.8, 0.5],    // Spilled
    [1.7, 4.9, 0.0],    // Reload
    [0.0, 0.3, 0.0],    // Crowding
];

const CORTEX_M0: Prices = [
    [0.0, 2.7, 0.8],  // Function
    [2.7, 1.6, 0.7],  // Input
    [2.0, 1.0, 0.0],  // Output
    [2.2, 1.0, 0.4],  // Add
    [1.9, 0.9, 0.0],  // AddSmall
    [4.4, 2.1, 0.0],  // AddShifted
    [8.0, 1.9, 0.0],  // AddLarge
    [1.3, 0.6, 0.0],  // Multiply
    [3.1, 1.7, 0.0],  // MultiplySmall
    [5.6, 3.1, 0.0],  // MultiplyShifted
    [7.5, 1.9, 0.0],  // MultiplyLarge
    [1.5, 0.9, 0.0],  // Negative
    [3.3, 1.3, 0.0],  // Copy
    [0.0, 0.0, 0.8],  // Routine
    [2.3, 1.4, 0.1],  // Shift
    [0.0, 0.0, 1.3],  // ShiftBit
    [0.0, 0.0, 0.0],  // ShiftLoop
    [0.0, 0.0, 0.0],  // LoopBit
    [6.2, 2.7, 0.3],  // ClampEnd
    [12.1, 3.6, 1.4], // Lookup
    [9.5, 4.0, 2.6],  // Call
    [14.1, 6.6, 1.8], // Axis
    [3.4, 0.0, 0.1],  // WideGain
    [0.0, 0.0, 0.0],  // ManyCells
    [9.2, 5.4, 1.3],  // Lerp
    [0.0, 0.0, 0.0],  // CoarseLerp
    [2.6, 0.9, 1.9],  // SignedLerp
    [0.0, 0.0, 0.0],  // DeepLerp
    [0.0, 0.0, 0.0],  // Tanh
    [1.3, 0.3, 1.9],  // Saved
    [0.0, 0.0, 0.0],  // Spilled
    [1.0, 0.4, 0.0],  // Reload
    [0.0, 0.0, 0.0],  // Crowding
];

const CORTEX_M4F: Prices = [
    [0.0, 2.6, 1.1],  // Function
    [3.2, 1.2, 0.5],  // Input
    [2.0, 1.0, 0.0],  // Output
    [1.0, 0.2, 0.2],  // Add
    [1.4, 0.5, 0.0],  // AddSmall
    [3.0, 0.8, 0.0],  // AddShifted
    [4.4, 1.0, 0.0],  // AddLarge
    [2.1, 1.5, 0.0],  // Multiply
    [4.1, 1.3, 0.3],  // MultiplySmall
    [7.2, 2.4, 0.1],  // MultiplyShifted
    [7.7, 1.8, 0.0],  // MultiplyLarge
    [1.9, 0.0, 0.0],  // Negative
    [1.6, 0.1, 0.0],  // Copy
    [0.0, 0.0, 1.1],  // Routine
    [2.5, 0.8, 0.1],  // Shift
    [0.1, 0.0, 0.8],  // ShiftBit
    [0.0, 0.0, 0.0],  // ShiftLoop
    [0.0, 0.0, 0.0],  // LoopBit
    [6.5, 2.9, 0.1],  // ClampEnd
    [11.2, 2.6, 1.2], // Lookup
    [9.4, 5.5, 1.8],  // Call
    [13.2, 5.7, 1.7], // Axis
    [2.9, 0.0, 0.1],  // WideGain
    [0.0, 0.0, 0.0],  // ManyCells
    [9.7, 3.4, 0.7],  // Lerp
    [0.0, 0.0, 0.0],  // CoarseLerp
    [2.6, 0.2, 1.4],  // SignedLerp
    [0.0, 0.0, 0.0],  // DeepLerp
    [0.0, 0.0, 0.0],  // Tanh
    [0.8, 0.2, 1.7],  // Saved
    [0.6, 0.1, 0.0],  // Spilled
    [0.8, 0.1, 0.0],  // Reload
    [0.0, 0.0, 0.0],  // Crowding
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
    [0.0, 0.0, 0.0],    // Crowding
];
