//! The full view of `--watch`.

use leastnet::text::{count, figure, tame};
use leastnet::{Chip, LayerHealth, Snapshot, Spread};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Axis, Block, Chart, Dataset, GraphType, LineGauge, Paragraph, Row, Table};

use super::log::{duration, pace, states};
use super::{Moment, Work};

const STATE_COLOURS: [Color; 5] = [Color::Green, Color::Yellow, Color::Red, Color::Cyan, Color::Blue];
/// The moments that a chart shows, evenly spread.
const MOST_POINTS: usize = 400;

/// A name, a colour, and the figure at a moment.
type Series = (&'static str, Color, fn(&Snapshot) -> Option<f64>);

fn loss(snapshot: &Snapshot, part: fn(Spread) -> f64) -> Option<f64> {
    snapshot.loss.map(part)
}

const LOSSES: [Series; 4] = [
    ("90%", Color::Magenta, |snapshot| loss(snapshot, |spread| spread.high)),
    ("median", Color::Yellow, |snapshot| loss(snapshot, |spread| spread.median)),
    ("10%", Color::Cyan, |snapshot| loss(snapshot, |spread| spread.low)),
    ("best", Color::Green, |snapshot| loss(snapshot, |spread| spread.least)),
];
const COST: [Series; 1] = [("now", Color::Green, |snapshot| {
    snapshot.candidates.first().map(|(_, cost)| f64::from(cost.flash) * f64::from(cost.cycles))
})];

pub fn draw(frame: &mut Frame, moments: &[Moment], work: Work) {
    let Some(now @ Moment { snapshot, .. }) = moments.last() else { return };
    let fit = work.chip.filter(|_| snapshot.runs == 0);
    let lines = if fit.is_some() { 4 } else { snapshot.layers.len().clamp(2, 8) as u16 };
    let heights = [
        Constraint::Length(1),
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(if fit.is_some() { 0 } else { 4 }),
        Constraint::Length(lines + 3),
        Constraint::Length(1),
    ];
    let [title, gauge, chart, population, table, help] = Layout::vertical(heights).areas(frame.area());
    frame.render_widget(
        Line::from_iter([work.label.bold(), "  ".into(), tame(&snapshot.stage).into()]),
        title,
    );
    let bar = LineGauge::default()
        .ratio(snapshot.progress)
        .label(format!("{:<38}", pace(now)))
        .filled_symbol("━")
        .filled_style(Color::Green)
        .unfilled_style(Style::new().dim());
    frame.render_widget(bar, gauge);
    if let Some(chip) = fit {
        draw_chart(
            frame,
            chart,
            &format!(" Best {} × {}, log scale ", chip.size_name(), chip.time_unit()),
            &COST,
            moments,
        );
        frame.render_widget(candidates(snapshot, chip), table);
    } else {
        draw_chart(
            frame,
            chart,
            " Loss, log scale ",
            if snapshot.runs > 1 { &LOSSES } else { &LOSSES[3..] },
            moments,
        );
        draw_population(frame, population, now);
        frame.render_widget(layers(&snapshot.layers), table);
    }
    let hint = if super::was_interrupted() {
        "Stopping. Press Ctrl-C again to quit at once."
    } else {
        "Press q or Ctrl-C to stop, and keep the best so far."
    };
    frame.render_widget(hint.dim(), help);
}

fn draw_chart(frame: &mut Frame, area: Rect, title: &str, series: &[Series], moments: &[Moment]) {
    let shown = || moments.iter().rev().step_by(moments.len().div_ceil(MOST_POINTS));
    let curve = |(_, _, of): &Series| {
        shown()
            .filter_map(|moment| Some((moment.seconds, of(&moment.snapshot)?.max(1e-30).log10())))
            .collect()
    };
    let curves: Vec<Vec<(f64, f64)>> = series.iter().map(curve).collect();
    let heights = || curves.iter().flatten().map(|point| point.1);
    let (low, high) =
        (heights().reduce(f64::min).unwrap_or(0.0).floor(), heights().reduce(f64::max).unwrap_or(0.0).ceil());
    let step = ((high - low) / f64::from((area.height / 4).max(1))).ceil().max(1.0);
    let steps = ((high - low) / step).ceil().max(1.0);
    let Some(Moment { seconds, snapshot }) = moments.last() else { return };
    let legend = series
        .iter()
        .filter_map(|(name, colour, of)| Some(format!(" {name} {} ", figure(of(snapshot)?)).fg(*colour)));
    let dataset = |(curve, (_, colour, _)): (_, &Series)| {
        Dataset::default()
            .data(Vec::as_slice(curve))
            .marker(Marker::Braille)
            .graph_type(GraphType::Line)
            .fg(*colour)
    };
    let chart = Chart::new(curves.iter().zip(series).map(dataset).collect())
        .block(Block::bordered().title(title).title_bottom(Line::from_iter(legend).centered()))
        .x_axis(
            Axis::default()
                .bounds([0.0, *seconds])
                .labels([0.0, 0.5, 1.0].map(|share| duration(share * seconds))),
        )
        .y_axis(
            Axis::default()
                .bounds([low, low + steps * step])
                .labels((0..=steps as u32).map(|at| format!("1e{}", low + f64::from(at) * step + 0.0))),
        );
    frame.render_widget(chart, area);
}

fn draw_population(frame: &mut Frame, area: Rect, now: &Moment) {
    let (runs, width) = (now.snapshot.runs.max(1), u64::from(area.width.saturating_sub(2)));
    let (mut bar, mut legend, mut counted) = (Vec::new(), Vec::new(), 0);
    for ((state, these), colour) in
        states(now).into_iter().zip(STATE_COLOURS).filter(|((_, runs), _)| *runs > 0)
    {
        bar.push("█".repeat(((counted + these) * width / runs - counted * width / runs) as usize).fg(colour));
        legend.push(
            format!("{} {state} ({:.0}%)  ", count(these), 100.0 * these as f64 / runs as f64).fg(colour),
        );
        counted += these;
    }
    bar.push("░".repeat(width as usize).dim());
    let block = Block::bordered().title(format!(" {} ", leastnet::text::counted(now.snapshot.runs, "run")));
    frame.render_widget(Paragraph::new(vec![Line::from(bar), Line::from(legend)]).block(block), area);
}

fn meter(share: f64, colour: Color, text: String) -> Line<'static> {
    let filled = (12.0 * share.clamp(0.0, 1.0)).round() as usize;
    Line::from_iter(["█".repeat(filled).fg(colour), "░".repeat(12 - filled).dim(), Span::from(text)])
}

fn layers(layers: &[LayerHealth]) -> Table<'static> {
    let row = |(depth, layer): (usize, &LayerHealth)| {
        Row::new([
            if depth + 1 == layers.len() { "output".into() } else { format!("hidden {}", depth + 1).into() },
            meter(
                layer.saturated,
                if layer.saturated > 0.85 { Color::Red } else { Color::Yellow },
                format!(" {:.0}%", 100.0 * layer.saturated),
            ),
            meter(1.0 + layer.gradient.log10() / 8.0, Color::Cyan, format!(" {:.1e}", layer.gradient)),
        ])
    };
    Table::new(layers.iter().enumerate().map(row), [10, 20, 26])
        .header(Row::new(["Layer", "Saturated", "Gradient, from 1e-8 to 1"]).bold())
        .block(Block::bordered().title(" The best net "))
}

fn candidates(snapshot: &Snapshot, chip: Chip) -> Table<'static> {
    let rows = snapshot
        .candidates
        .iter()
        .map(|(method, cost)| Row::new([method.to_string(), count(cost.flash), count(cost.cycles)]));
    Table::new(rows, [12, 20, 14])
        .header(Row::new(["family", chip.size_unit(), chip.time_unit()]).bold())
        .block(Block::bordered().title(" The best so far, not yet verified "))
}
