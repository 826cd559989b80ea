//! Lets the families compete for one output, and verifies the cheapest until one holds.

use super::goal::Attempt;
use super::lower::Draft;
use super::{Goal, graph, mlp, polynomial, table};
use crate::fixed::Word;
use crate::verify::Truth;
use crate::{Finding, Method, Result};

/// How often one family may fail verification, and how often all may start again.
const STRIKES: usize = 5;
const RESTARTS: usize = 2;
/// An error beyond this many budgets is a feature that the search never saw.
const UNSEEN: f64 = 1.6;
/// The most drafts of a family that are lowered in full after one has succeeded.
const MORE_DRAFTS: usize = 10;

/// One family's standing.
pub(super) struct Entry {
    pub method: Method,
    pub best: Option<Attempt>,
    drafts: Vec<Draft>,
    word: Word,
    limit: f64,
    strikes: usize,
}

pub(super) struct Race {
    pub entries: Vec<Entry>,
    pub winner: Option<(Attempt, Finding)>,
}

impl Entry {
    fn new(goal: &Goal, method: Method, drafts: Vec<Draft>) -> Result<Self> {
        let mut entry = Self { method, best: None, drafts, word: goal.word, limit: goal.limit, strikes: 0 };
        entry.realise(goal)?;
        Ok(entry)
    }

    fn realise(&mut self, goal: &Goal) -> Result<()> {
        self.best = match self.method {
            _ if self.strikes == STRIKES => None,
            Method::Table => table::search(goal, self.limit)?,
            _ => Draft::cheapest(
                &self.drafts,
                &Goal { word: self.word, ..goal.clone() },
                self.limit,
                MORE_DRAFTS,
            ),
        };
        // Where 16 bits round too coarsely, the same drafts may do in 32.
        if self.best.is_none() && self.word == Word::I16 && !self.drafts.is_empty() {
            (self.word, self.limit, self.strikes) = (Word::I32, goal.limit, 0);
            self.realise(goal)?;
        }
        Ok(())
    }

    fn score(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |attempt| attempt.score)
    }
}

/// `share` is its part of the engine's progress.
pub(super) fn run(goal: &mut Goal, share: f64) -> Result<Race> {
    let mut entries = Vec::new();
    for restart in 0..RESTARTS {
        entries = enter(goal, if restart == 0 { share } else { 0.0 })?;
        let mut was_surprised = false;
        show(goal, &entries, "verifying");
        while let Some(entry) = entries.iter_mut().min_by(|a, b| a.score().total_cmp(&b.score())) {
            let Some(attempt) = entry.best.take() else { break };
            let finding = verify(goal, &attempt, entry.strikes as u64)?;
            if finding.met {
                entry.best = Some(attempt.clone());
                goal.engine.advance(0.1 * share);
                show(goal, &entries, "verified");
                return Ok(Race { entries, winner: Some((attempt, finding)) });
            }
            let error = finding.error(goal.budget) / goal.budget.amount();
            goal.learn(if goal.budget.is_rms() { &[] } else { &finding.peaks })?;
            was_surprised |= error > UNSEEN;
            // The new rows show most of what was missed. The lower limit allows for the rest.
            entry.limit *= (attempt.error / entry.limit * 0.995 / error).clamp(0.88, 0.99);
            entry.strikes += 1;
            entry.realise(goal)?;
        }
        if !was_surprised {
            break;
        }
    }
    entries.iter_mut().for_each(|entry| entry.best = None);
    Ok(Race { entries, winner: None })
}

fn show(goal: &Goal, entries: &[Entry], stage: &str) {
    let best = entries.iter().filter_map(|entry| entry.best.as_ref());
    goal.engine.begin_stage(|| format!("{}: {stage}", goal.problem.names[goal.target]), 0);
    goal.engine.show_candidates(best.map(|attempt| (attempt.score, attempt.method, attempt.cost)), true);
}

fn enter(goal: &Goal, share: f64) -> Result<Vec<Entry>> {
    let wants = |method: Method| goal.options.methods.contains(&method);
    show(goal, &[], "polynomials and tables");
    let polynomials = || {
        let (drafts, simpler) = if wants(Method::Polynomial) || wants(Method::Graph) {
            polynomial::search(goal)
        } else {
            Default::default()
        };
        let seeds: Vec<_> =
            simpler.into_iter().chain(drafts.iter().take(2).map(|draft| draft.sketch.clone())).collect();
        (wants(Method::Polynomial).then(|| Entry::new(goal, Method::Polynomial, drafts)), seeds)
    };
    let ((polynomial, mut seeds), table) = rayon::join(polynomials, || {
        wants(Method::Table).then(|| Entry::new(goal, Method::Table, Vec::new()))
    });
    let mut entries = polynomial.into_iter().chain(table).collect::<Result<Vec<_>>>()?;
    let bar = |entries: &[Entry]| entries.iter().map(Entry::score).fold(f64::INFINITY, f64::min);
    goal.engine.advance(0.1 * share);
    if wants(Method::Mlp) {
        show(goal, &entries, "nets");
        let (drafts, nets) = mlp::search(goal, bar(&entries))?;
        seeds.extend(nets.into_iter().chain(drafts.first().map(|draft| draft.sketch.clone())));
        entries.push(Entry::new(goal, Method::Mlp, drafts)?);
    }
    goal.engine.advance(0.15 * share);
    if wants(Method::Graph) {
        show(goal, &entries, "graphs");
        entries.push(Entry::new(
            goal,
            Method::Graph,
            graph::search(goal, seeds, bar(&entries), 0.65 * share),
        )?);
    }
    Ok(entries)
}

fn verify(goal: &Goal, attempt: &Attempt, turn: u64) -> Result<Finding> {
    let (subject, problem, effort) = (goal.subject(attempt), goal.problem, goal.options.effort);
    if let Some(measure) = &problem.measure {
        // Held-out rows have no say in the race. They are measured once, after it.
        let mut finding = subject.measure(&measure.cells, problem.names.len(), goal.budget);
        finding.met |= measure.noise.is_some();
        return Ok(finding);
    }
    let mut finding = subject.examine(
        &goal.truth(),
        &problem.landmarks,
        goal.budget,
        effort,
        goal.seed.wrapping_add(turn),
    )?;
    if let Truth::Formula(formula) = goal.truth()
        && finding.met
    {
        subject.strengthen(&mut finding, formula, goal.budget, effort, goal.engine);
    }
    Ok(finding)
}
