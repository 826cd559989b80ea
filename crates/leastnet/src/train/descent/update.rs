//! What SGD, Adam and RPROP do to one weight. Each takes and returns the weight with its state.

use crate::simd::Real;

const BETA: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;
/// Added to running averages so that they never decay into denormals, which are slow.
const TINY: f32 = 1e-30;
/// RPROP's factors and limits for its steps (Riedmiller and Braun, 1993).
const GROW: f32 = 1.2;
const SHRINK: f32 = 0.5;
const STEP_LIMITS: [f32; 2] = [1e-7, 50.0];

#[inline(always)]
pub fn sgd<V: Real>([w, velocity]: [V; 2], g: V, rate: V, momentum: V) -> [V; 2] {
    let velocity = velocity.fma(momentum, g + g.constant(TINY));
    [velocity.fma(-rate, w), velocity]
}

/// The next powers of β₁ and β₂, and the pace and ε that hold both bias corrections of rate·m̂ / (√v̂ + ε).
#[inline(always)]
pub fn adam_pace<V: Real>(rate: V, mut powers: [V; 2]) -> ([V; 2], [V; 2]) {
    for (power, beta) in powers.iter_mut().zip(BETA) {
        *power = (*power * rate.constant(beta)).at_least(rate.constant(TINY));
    }
    let root = (rate.constant(1.0) - powers[1]).sqrt();
    (powers, [-rate * root / (rate.constant(1.0) - powers[0]), rate.constant(EPSILON) * root])
}

#[inline(always)]
pub fn adam<V: Real>([w, m, v]: [V; 3], g: V, [pace, epsilon]: [V; 2]) -> [V; 3] {
    let m = m.fma(g.constant(BETA[0]), g.fma(g.constant(1.0 - BETA[0]), g.constant(TINY)));
    let v = v.fma(g.constant(BETA[1]), (g * g.constant(1.0 - BETA[1])).fma(g, g.constant(TINY)));
    [(m / (v.sqrt() + epsilon)).fma(pace, w), m, v]
}

#[inline(always)]
pub fn rprop<V: Real>([w, last_sign, step]: [V; 3], g: V) -> [V; 3] {
    let (zero, one) = (g.constant(0.0), g.constant(1.0));
    let sign = g.if_positive(one, (-g).if_positive(-one, zero));
    let agreement = sign * last_sign;
    let factor = agreement.if_positive(g.constant(GROW), (-agreement).if_positive(g.constant(SHRINK), one));
    let step = (step * factor).at_least(g.constant(STEP_LIMITS[0])).at_most(g.constant(STEP_LIMITS[1]));
    // After a change of sign the weight rests for one step.
    let sign = (-agreement).if_positive(zero, sign);
    [(-sign).fma(step, w), sign, step]
}
