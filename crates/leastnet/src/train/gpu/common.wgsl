// Slots, the loop over the script, and the stop rules. kernel.rs supplies the constants and the passes.

const FREE = 0u;
const RUNNING = 1u;

// As in slots.rs.
struct Run {
    status: u32, id: u32, epoch: u32, cap: u32, patience: u32, record_epoch: u32, by_evidence: u32,
    pending: u32, reviewed: u32, is_trusted: u32, has_moved: u32, is_settled: u32,
    threshold: f32, first_rate: f32, fall: f32, rate: f32, momentum: f32, decay: f32, powers: array<f32, 2>,
    record: f32, scaled: f32, shown: f32, holdout: f32,
    loss: f32, damping: f32, growth: f32, gain: f32, merit: f32, reviewed_merit: f32,
}
struct Slot { run: Run, numbers: array<f32, NUMBERS> }
struct Passed { run: Run, numbers: array<f32, PASSED> }
struct Step { action: u32, next: u32, stride: u32, modulus: u32, rows: u32 }
struct Order { slots: u32, arrivals: u32, first: u32, steps: u32, count: u32, shown: u32, interrupts: u32, unused: u32 }
struct Tally { taken: atomic<u32>, shown: atomic<u32>, passed: atomic<u32>, in_step: atomic<u32>, epochs: atomic<u32> }

@group(0) @binding(0) var<uniform> order: Order;
@group(0) @binding(1) var<storage> cells: array<f32>;
@group(0) @binding(2) var<storage> script: array<Step>;
@group(0) @binding(3) var<storage, read_write> slots: array<Slot>;
@group(0) @binding(4) var<storage, read_write> passed: array<Passed>;
@group(0) @binding(5) var<storage, read_write> tally: Tally;

var<private> slot: u32;
var<private> lane: u32;
// The threads that share a net each keep a copy, and keep them alike.
var<private> run: Run;

fn cell(row: u32, column: u32) -> f32 {
    return cells[row * (INPUTS + OUTPUTS) + column];
}

// By the bits, since a driver may assume that no float is NaN.
fn is_finite(value: f32) -> bool {
    return (bitcast<u32>(value) & 0x7f800000u) != 0x7f800000u;
}

// The rules of referee.rs, and the epoch cap.
fn judge() {
    if run.threshold >= 0.0 && !is_finite(run.scaled) {
        run.status = DIVERGED;
    } else if run.threshold >= 0.0 && run.shown <= run.threshold {
        run.status = CONVERGED;
    } else if HELD_OUT > 0.0 {
        if !is_finite(run.holdout) {
            run.status = DIVERGED;
        } else if run.holdout < run.record {
            run.record = run.holdout;
            run.record_epoch = run.epoch;
            keep_weights();
        } else if run.epoch - run.record_epoch >= run.patience {
            run.status = EARLY_STOP;
        }
    }
    check_cap();
}

fn check_cap() {
    if run.status == RUNNING && run.epoch >= run.cap {
        run.status = EPOCH_CAP;
    }
}

fn forget_losses() {
    if run.status == RUNNING {
        run.scaled = 0.0;
        run.shown = 0.0;
        run.holdout = 0.0;
    }
}

@compute @workgroup_size(THREADS)
fn refill(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= order.slots || slots[id.x].run.status != FREE { return; }
    let place = atomicAdd(&tally.taken, 1u);
    if place >= order.arrivals { return; }
    slots[id.x].run = passed[place].run;
    for (var at = 0u; at < NUMBERS; at++) {
        slots[id.x].numbers[at] = select(0.0, passed[place].numbers[min(at, N - 1u)], at < N);
    }
}

@compute @workgroup_size(THREADS)
fn train(@builtin(global_invocation_id) id: vec3u) {
    slot = id.x / LANES;
    lane = id.x % LANES;
    if slot >= order.slots || slots[slot].run.status != RUNNING { return; }
    run = slots[slot].run;
    load_state();
    let first_epoch = run.epoch;
    var at = order.first;
    var counter = 0u;
    for (var done = 0u; done < order.steps && run.status == RUNNING; done++) {
        let step = script[at];
        at = select(at + 1u, 0u, at + 1u == arrayLength(&script));
        var row = step.next;
        var sums = vec2f();
        for (var visited = 0u; visited < step.rows; visited++) {
            sums += visit(step.action, row);
            row += step.stride;
            row -= select(0u, step.modulus, row >= step.modulus);
            counter++;
        }
        if step.action == MEASURE {
            run.scaled += sums.x / ROWS;
            run.shown += sums.y / ROWS;
        } else if step.action == MEASURE_HOLDOUT {
            run.holdout += sums.x / max(HELD_OUT, 1.0);
        } else {
            conclude(step, sums);
        }
        counter++;
    }
    store_state();
    if lane == 0u {
        slots[slot].run = run;
        atomicAdd(&tally.epochs, run.epoch - first_epoch);
        atomicAdd(&tally.in_step, u32(run.status != RUNNING || counter == order.count));
    }
}

// Passes on the nets that have ended, and some that have not.
@compute @workgroup_size(THREADS)
fn collect(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= order.slots { return; }
    var found = slots[id.x].run;
    if found.status == RUNNING && order.interrupts != 0u { found.status = INTERRUPTED; }
    if found.status == FREE || (found.status == RUNNING && (order.shown == 0u || atomicAdd(&tally.shown, 1u) >= order.shown)) { return; }
    let place = atomicAdd(&tally.passed, 1u);
    passed[place].run = found;
    for (var at = 0u; at < PASSED; at++) {
        passed[place].numbers[at] = slots[id.x].numbers[at];
    }
    if found.status != RUNNING { slots[id.x].run.status = FREE; }
}
