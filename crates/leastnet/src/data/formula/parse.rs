//! A precedence-climbing parser that keeps each step's place in the text.

use std::collections::HashMap;
use std::f64::consts::PI;
use std::ops::Range;

use strum::VariantNames;

use super::{Binary, Number, Step, Unary};
use crate::error::suggest;
use crate::{Error, Input, Result};

const MOST_BYTES: usize = 100_000;
const MOST_DEPTH: usize = 200;
/// A sign binds less tightly than a power, so `-x^2` is `-(x^2)`.
const SIGN: u8 = 3;

pub(super) struct Parsed {
    pub steps: Vec<Step>,
    pub spans: Vec<Range<usize>>,
    /// Each statement's name and step.
    pub statements: Vec<(String, usize)>,
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// Within brackets a new line is only space.
    brackets: usize,
    names: HashMap<&'a str, usize>,
    has_columns: bool,
    parsed: Parsed,
}

pub(super) fn parse<'a>(text: &'a str, inputs: &'a [Input]) -> Result<Parsed> {
    if text.len() > MOST_BYTES {
        return Err(Error::setting("formula", format!("the limit is {MOST_BYTES} bytes")));
    }
    let parsed = Parsed { steps: Vec::new(), spans: Vec::new(), statements: Vec::new() };
    let mut parser = Parser {
        text,
        at: 0,
        depth: 0,
        brackets: 0,
        names: HashMap::new(),
        has_columns: inputs.iter().any(Input::is_column),
        parsed,
    };
    let named = [("pi", Step::Constant(PI)), ("π", Step::Constant(PI))].into_iter();
    for (name, step) in
        named.chain(inputs.iter().enumerate().map(|(at, input)| (input.name(), Step::Input(at))))
    {
        let step = parser.push(step, 0);
        parser.names.insert(name, step);
    }
    while parser.peek().is_some() {
        if !parser.eat(&[";", "\n"]) {
            parser.statement(inputs)?;
        }
    }
    if parser.parsed.statements.is_empty() {
        return Err(parser.fail(0..0, "the formula is empty; write something like `y = sin(x)`"));
    }
    Ok(parser.parsed)
}

impl<'a> Parser<'a> {
    fn statement(&mut self, inputs: &[Input]) -> Result<()> {
        let start = self.at;
        let mut name = self.word();
        if name.is_empty() || !self.eat(&["="]) {
            (name, self.at) = ("y", start);
        } else if inputs.iter().any(|input| input.name == name) {
            return Err(
                self.fail(start..start + name.len(), "this name is an input; give the result another")
            );
        }
        let step = self.expression(0)?;
        match self.peek() {
            None | Some(';' | '\n') => {}
            Some(')') => return Err(self.fail_here("this bracket closes nothing")),
            Some(',') => return Err(self.fail_here("a comma is not expected here; decimals take a point")),
            Some(c) if c == '(' || c.is_alphanumeric() => {
                return Err(self.fail_here("an operator is missing here; write * to multiply"));
            }
            Some(_) => return Err(self.fail_here("this is not an operator; use + - * / or ^")),
        }
        self.names.insert(name, step);
        self.parsed.statements.push((name.to_owned(), step));
        Ok(())
    }

    /// Parses while the operators bind more tightly than `floor`.
    fn expression(&mut self, floor: u8) -> Result<usize> {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(self.fail_here(&format!("the formula nests more than {MOST_DEPTH} deep here")));
        }
        self.peek();
        let start = self.at;
        let mut left = self.operand()?;
        loop {
            let (operator, binding) = match () {
                () if self.eat(&["^", "**"]) => (Binary::Pow, SIGN),
                () if floor < 2 && self.eat(&["*", "×", "·"]) => (Binary::Mul, 2),
                () if floor < 2 && self.eat(&["/"]) => (Binary::Div, 2),
                () if floor < 1 && self.eat(&["+"]) => (Binary::Add, 1),
                () if floor < 1 && self.eat(&["-", "−"]) => (Binary::Sub, 1),
                () => break,
            };
            // A line that ends in an operator goes on.
            while self.eat(&["\n"]) {}
            let right = self.expression(binding)?;
            left = self.push(Step::Binary(operator, left, right), start);
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<usize> {
        let start = self.at;
        if self.eat(&["-", "−"]) {
            let operand = self.expression(SIGN)?;
            return Ok(self.push(Step::Unary(Unary::Neg, operand), start));
        }
        if self.eat(&["+"]) {
            return self.expression(SIGN);
        }
        match self.peek() {
            Some('(') => match self.bracketed()?[..] {
                [only] => Ok(only),
                _ => Err(self.fail(start..self.at, "only a function takes a list; decimals take a point")),
            },
            Some('0'..='9' | '.') => {
                let parsed = fast_float2::parse_partial(&self.text[start..]);
                let (value, length) = parsed.map_err(|_| self.fail_here("this is not a number"))?;
                self.at += length;
                Ok(self.push(Step::Constant(value), start))
            }
            _ => match self.word() {
                "" => Err(self.fail_here("a number, a name or a bracket is missing here")),
                name if self.peek() == Some('(') && !self.names.contains_key(name) => self.call(name, start),
                name => self.variable(name, start),
            },
        }
    }

    fn variable(&mut self, name: &str, start: usize) -> Result<usize> {
        self.names.get(name).copied().ok_or_else(|| {
            let problem = match self.names.keys().filter(|known| known.eq_ignore_ascii_case(name)).min() {
                Some(known) => format!("`{name}` is not defined; did you mean `{known}`? Case matters"),
                None if name.parse::<Unary>().is_ok() => format!("a function needs brackets: {name}(x)"),
                None if name == "e" => "`e` is not defined; write exp(x) for e^x".to_owned(),
                None if self.has_columns => format!(
                    "`{name}` is not a column of numbers; any can be called by its position, as c1, c2, …"
                ),
                None => format!("`{name}` is not defined; if it is an input, add --range {name}=LOW..HIGH"),
            };
            self.fail(start..start + name.len(), &problem)
        })
    }

    fn call(&mut self, name: &str, start: usize) -> Result<usize> {
        let place = start..start + name.len();
        let step = match (name.parse(), name.parse(), &self.bracketed()?[..]) {
            (Ok(function), _, &[a]) => Step::Unary(function, a),
            (_, Ok(operator), &[a, b]) => Step::Binary(operator, a, b),
            (Ok(_), ..) => return Err(self.fail(place, &format!("`{name}` takes one argument"))),
            (_, Ok(_), _) => return Err(self.fail(place, &format!("`{name}` takes two arguments"))),
            _ if name == "log" => {
                return Err(self.fail(place, "`log` could have any base; write ln, log10 or log2"));
            }
            _ => {
                let known =
                    Unary::VARIANTS.iter().chain(Binary::VARIANTS).copied().filter(|name| name.len() > 1);
                return Err(
                    self.fail(place, &format!("`{name}` is not a function; {}", suggest(name, known)))
                );
            }
        };
        Ok(self.push(step, start))
    }

    fn bracketed(&mut self) -> Result<Vec<usize>> {
        let open = self.at;
        (self.at, self.brackets) = (open + 1, self.brackets + 1);
        let mut items = vec![self.expression(0)?];
        while self.eat(&[","]) {
            items.push(self.expression(0)?);
        }
        match self.peek() {
            Some(')') => (self.at, self.brackets) = (self.at + 1, self.brackets - 1),
            None | Some(';') => return Err(self.fail(open..open + 1, "this bracket is never closed")),
            Some(_) => return Err(self.fail_here("an operator or `)` is missing here")),
        }
        Ok(items)
    }

    /// Appends a step, folded if its operands are constants, so that `x^-2` has a whole exponent.
    fn push(&mut self, step: Step, start: usize) -> usize {
        let Parsed { steps, spans, .. } = &mut self.parsed;
        let known = |at: usize| if let Step::Constant(value) = steps[at] { Some(value) } else { None };
        let folded = match step {
            Step::Unary(function, a) => known(a).map(|a| a.unary(function)),
            Step::Binary(operator, a, b) => known(a).zip(known(b)).map(|(a, b)| a.binary(operator, &b)),
            _ => None,
        };
        steps.push(folded.filter(|value| value.is_finite()).map_or(step, Step::Constant));
        spans.push(start..start + self.text[start..self.at].trim_end().len());
        steps.len() - 1
    }

    /// Skips spaces and comments, and returns the next character.
    fn peek(&mut self) -> Option<char> {
        loop {
            let rest = &self.text[self.at..];
            self.at += match rest.chars().next()? {
                '#' => rest.find('\n').unwrap_or(rest.len()),
                c if c.is_whitespace() && (c != '\n' || self.brackets > 0) => c.len_utf8(),
                c => return Some(c),
            };
        }
    }

    fn eat(&mut self, spellings: &[&str]) -> bool {
        self.peek();
        let found = spellings.iter().find(|&spelling| self.text[self.at..].starts_with(spelling));
        found.inspect(|spelling| self.at += spelling.len()).is_some()
    }

    fn word(&mut self) -> &'a str {
        let rest = &self.text[self.at..];
        let belongs =
            |&(at, c): &(usize, char)| c.is_alphabetic() || c == '_' || (at > 0 && c.is_ascii_digit());
        let length = rest.char_indices().find(|entry| !belongs(entry)).map_or(rest.len(), |(at, _)| at);
        self.at += length;
        &rest[..length]
    }

    fn fail_here(&self, problem: &str) -> Error {
        self.fail(self.at..self.at + 1, problem)
    }

    fn fail(&self, span: Range<usize>, problem: &str) -> Error {
        Error::Formula { text: self.text.to_owned(), span, problem: problem.to_owned() }
    }
}
