// Levenberg–Marquardt as in lm/mod.rs and lm/evidence.rs, but in f32 and with JᵀJ over all the rows.
// A cycle of the script tries one step. If that is refused, the next cycle tries again with more damping.

// Below this share of JᵀJ's largest entry, the evidence would weigh only rounding.
const RESOLUTION = 1e-6;

// One row of the Jacobian.
var<private> g: array<f32, N>;

// In a packed lower triangle.
fn entry(row: u32, column: u32) -> u32 {
    return row * (row + 1u) / 2u + column;
}

fn penalty(at: u32) -> f32 {
    return select(decays[at], 1.0, run.by_evidence != 0u) * run.decay;
}

fn objective(data: f32, reach: f32) -> f32 {
    var sum = data;
    for (var i = 0u; i < N; i++) {
        let weight = fma(reach, velocity[i], w[i]);
        sum += penalty(i) * weight * weight;
    }
    return sum;
}

// Cholesky's factor of JᵀJ + penalty + ridge. Returns whether there is one.
fn factorise(ridge: f32) -> bool {
    var is_definite = true;
    for (var i = 0u; i < N; i++) {
        for (var j = 0u; j <= i; j++) {
            var sum = gram[entry(i, j)] / ROWS;
            for (var k = 0u; k < j; k++) { sum -= factor[entry(i, k)] * factor[entry(j, k)]; }
            if j < i {
                factor[entry(i, j)] = sum / factor[entry(j, j)];
            } else {
                sum += penalty(i) + ridge;
                is_definite = is_definite && is_finite(sum) && sum > 0.0;
                factor[entry(i, i)] = sqrt(select(1.0, sum, is_definite));
            }
        }
    }
    return is_definite;
}

// Divides by the factor. The entries before `first` count as 0.
fn substitute(x: ptr<private, array<f32, N>>, first: u32) {
    for (var i = first; i < N; i++) {
        for (var k = first; k < i; k++) { (*x)[i] -= factor[entry(i, k)] * (*x)[k]; }
        (*x)[i] /= factor[entry(i, i)];
    }
}

fn solve(x: ptr<private, array<f32, N>>) {
    substitute(x, 0u);
    for (var left = N; left > 0u; left--) {
        let i = left - 1u;
        (*x)[i] /= factor[entry(i, i)];
        for (var k = 0u; k < i; k++) { (*x)[k] -= factor[entry(i, k)] * (*x)[i]; }
    }
}

// A step that cannot be trusted is not taken, and must leave no NaN behind.
fn trust(is_trusted: bool) {
    var size = 0.0;
    for (var i = 0u; i < N; i++) { size += abs(velocity[i]); }
    run.is_trusted = u32(is_trusted && is_finite(size));
    if run.is_trusted == 0u { velocity = array<f32, N>(); }
}

fn visit(action: u32, row: u32) -> vec2f {
    var bend = array<f32, OUTPUTS>();
    for (var side = 0u; side < 2u && action == BEND; side++) {
        forward(row, select(PROBE, -PROBE, side == 1u));
        for (var o = 0u; o < OUTPUTS; o++) { bend[o] += v[FIRST_OUTPUT + o]; }
    }
    forward(row, f32(action == MEASURE));
    if action == BEND {
        for (var o = 0u; o < OUTPUTS; o++) { e[FIRST_OUTPUT + o] = bend[o] - 2.0 * v[FIRST_OUTPUT + o]; }
        backward();
        take_gradient();
        for (var i = 0u; i < N; i++) { acceleration[i] += g[i] / ROWS; }
    }
    for (var o = 0u; o < OUTPUTS && action == LEARN; o++) {
        for (var k = 0u; k < OUTPUTS; k++) { e[FIRST_OUTPUT + k] = f32(k == o); }
        backward();
        take_gradient();
        let residual = v[FIRST_OUTPUT + o] - cell(row, INPUTS + o);
        for (var i = 0u; i < N; i++) {
            gradient[i] += g[i] * residual;
            for (var j = 0u; j <= i; j++) { gram[entry(i, j)] += g[i] * g[j]; }
        }
    }
    return loss(row);
}

fn correct() {
    solve(&acceleration);
    const half = -0.5 / (PROBE * PROBE);
    var squares = vec2f();
    for (var i = 0u; i < N; i++) {
        let parts = vec2f(velocity[i], half * acceleration[i]);
        squares += parts * parts;
        velocity[i] += parts.y;
    }
    trust(run.is_trusted != 0u && squares.y <= MOST_BEND * MOST_BEND * squares.x);
}

fn accept() {
    let before = objective(run.loss, 0.0);
    let after = objective(run.scaled, 1.0);
    run.has_moved = u32(run.is_trusted != 0u && is_finite(after) && after < before);
    if run.has_moved == 0u {
        run.damping *= run.growth;
        run.growth *= 1.5;
        return;
    }
    for (var i = 0u; i < N; i++) { w[i] += velocity[i]; }
    run.loss = run.scaled;
    run.gain += 1.0 - after / before;
    run.epoch++;
    run.damping = max(run.damping / DAMPING_FALL, LEAST_DAMPING);
    run.growth = DAMPING_GROWTH;
}

fn revise() {
    var largest = 0.0;
    for (var i = 0u; i < N; i++) { largest = max(largest, gram[entry(i, i)] / ROWS); }
    let ridge = max(run.decay, RESOLUTION * largest);
    if !factorise(ridge - run.decay) { return; }
    const observations = ROWS * f32(OUTPUTS);
    var complexity = 0.0;
    var determined = 0.0;
    var size = 0.0;
    for (var i = 0u; i < N; i++) {
        complexity += log(factor[entry(i, i)] * factor[entry(i, i)] / ridge) / observations;
        g = array<f32, N>();
        g[i] = 1.0;
        substitute(&g, i);
        determined += 1.0;
        for (var k = i; k < N; k++) { determined -= ridge * g[k] * g[k]; }
        size += w[i] * w[i];
    }
    run.merit = objective(run.loss, 0.0) * exp(complexity);
    determined = max(determined, 0.1);
    let wanted = run.loss / max(observations - determined, 0.1) * determined / max(size, 1e-30);
    let decay = clamp(clamp(wanted, run.decay / MOST_CHANGE, run.decay * MOST_CHANGE), LEAST_DECAY, MOST_DECAY);
    run.is_settled = u32(abs(decay / run.decay - 1.0) < SETTLED_CHANGE);
    run.decay = decay;
}

fn review() {
    let has_moved = run.has_moved != 0u;
    if HASTY != 0u && has_moved && run.by_evidence != 0u {
        if run.merit > (1.0 - HASTY_GAIN) * run.reviewed_merit && f32(run.epoch) >= HASTY_EPOCHS { run.status = STALLED; }
        run.reviewed_merit = run.merit;
    }
    let least_gain = select(PATIENT_GAIN, STALL_GAIN, run.threshold < 0.0);
    if (!has_moved && run.epoch == run.reviewed) || (run.is_settled != 0u && run.gain < least_gain) { run.status = STALLED; }
    if !has_moved {
        run.damping = FIRST_DAMPING;
        run.growth = DAMPING_GROWTH;
    }
    run.gain = 0.0;
    run.reviewed = run.epoch;
}

fn conclude(step: Step, sums: vec2f) {
    let is_stuck = run.damping >= MOST_DAMPING;
    if step.action == LEARN {
        run.loss += sums.x / ROWS;
    } else if step.action == PROPOSE {
        if run.damping == 0.0 {
            run.damping = FIRST_DAMPING;
            run.growth = DAMPING_GROWTH;
        }
        let is_definite = factorise(run.damping);
        for (var i = 0u; i < N; i++) { velocity[i] = -(gradient[i] / ROWS + penalty(i) * w[i]); }
        solve(&velocity);
        trust(is_definite);
    } else if step.action == CORRECT {
        correct();
    } else if step.action == ACCEPT {
        accept();
    } else if step.action == REVISE {
        run.is_settled = 1u;
        let is_due = run.has_moved != 0u && f32(run.epoch) >= FIRST_REVISION && run.epoch % 2u == 0u;
        if run.by_evidence != 0u && (is_stuck || is_due) { revise(); }
    } else if step.action == JUDGE {
        if run.has_moved != 0u { judge(); }
        if run.status == RUNNING && (is_stuck || f32(run.epoch - run.reviewed) >= STALL_EPOCHS) { review(); }
        forget_losses();
        run.loss = 0.0;
        gradient = array<f32, N>();
        acceleration = array<f32, N>();
        for (var at = 0u; at < entry(N, 0u); at++) { gram[at] = 0.0; }
    }
}
