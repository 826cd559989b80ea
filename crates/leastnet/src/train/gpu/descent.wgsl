// SGD, Adam and RPROP, on the timetable of descent/mod.rs.

fn visit(action: u32, row: u32) -> vec2f {
    forward(row, 0.0);
    if action != LEARN { return loss(row); }
    set_errors(row);
    backward();
    take_gradient();
    run.pending++;
    if run.pending == BATCH { end_batch(); }
    return vec2f();
}

fn end_batch() {
    update(1.0 / f32(run.pending));
    run.pending = 0u;
}

fn conclude(step: Step, sums: vec2f) {
    if step.action == END_EPOCH {
        if run.pending > 0u { end_batch(); }
        run.epoch++;
        if step.next == 0u { check_cap(); }
    } else if step.action == JUDGE {
        judge();
        forget_losses();
        run.rate = run.first_rate - run.fall * f32(run.epoch);
    }
}
