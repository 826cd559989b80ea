use proptest::prelude::*;
use strum::VariantArray;

use super::*;

fn parse(text: &str, ranges: &[&str]) -> Result<Formula> {
    Formula::parse(text, ranges.iter().map(|range| range.parse().unwrap()).collect(), &[])
}

fn message(text: &str, ranges: &[&str]) -> String {
    parse(text, ranges).and_then(|formula| formula.samples(None)).unwrap_err().to_string()
}

#[test]
fn operators_bind_as_in_mathematics() {
    let cases = [
        ("-3^2", -9.0),
        ("2^3^2", 512.0),
        ("2**-1*4", 2.0),
        ("1 - 2 - 3", -4.0),
        ("12 / 3 / 2", 2.0),
        ("2 * -3 + 1e1", 4.0),
        ("-2*3^2", -18.0),
        ("a = 2 # two\n\nb = a +\n 1; max(a,\n b) * .5", 1.5),
        ("atan2(1, 0) / pi", 0.5),
    ];
    for (text, value) in cases {
        assert_eq!(constant(text).unwrap(), value, "{text}");
    }
}

#[test]
fn mistakes_are_pointed_at() {
    let cases = [
        ("y = 2x", "write * to multiply\n  y = 2x\n       ^"),
        ("y = sine(x)", "did you mean `sin`?\n  y = sine(x)\n      ^^^^"),
        ("X + 1", "did you mean `x`?"),
        ("x + z", "add --range z=LOW..HIGH"),
        ("(x + 1", "never closed\n  (x + 1\n  ^"),
        ("x +", "is missing here"),
        ("log(x)", "ln, log10 or log2"),
        ("min(x)", "two arguments"),
        ("0,5*x", "decimals take a point"),
        ("x = 2*x", "is an input"),
        (" ; ", "empty"),
        (&"(".repeat(5000), "nests more than"),
    ];
    for (text, expected) in cases {
        assert!(message(text, &["x=0..1"]).contains(expected), "{}", message(text, &["x=0..1"]));
    }
}

#[test]
fn places_that_are_not_finite_are_found_between_the_samples() {
    let cases: [(&str, &[&str], &str); 7] = [
        ("1 + ln(x)", &["x=-1..1"], "\n  1 + ln(x)\n      ^^^^^"),
        ("1e-9/(x - 0.123456)", &["x=0..1"], "x = 0.123456"),
        ("tan(x)", &["x=0..2"], "x = 1.5707964"),
        ("sqrt((x - 0.3)^2 - 1e-12)", &["x=0..1"], "no real value at x = 0.2999"),
        ("z + 1/(x^2 + y^2 - 0.5)", &["x=0..1", "y=0..1", "z=0..1"], "this part"),
        ("sin(x)/x", &["x=-1..2"], "x = 0;"),
        ("exp(x)", &["x=0..100"], "beyond ±3.4e38"),
    ];
    for (text, ranges, expected) in cases {
        assert!(message(text, ranges).contains(expected), "{}", message(text, ranges));
    }
}

#[test]
fn finite_formulas_raise_no_false_alarm() {
    for text in [
        "sqrt(1 - x^2)",
        "1/(x*x - x + 0.26)",
        "asin(x)",
        "u = ln(x); x",
        "1/(1 + exp(-1000*x))",
        "(x - 2)^-3",
    ] {
        assert!(parse(text, &["x=-1..1"]).and_then(|formula| formula.samples(None)).is_ok(), "{text}");
    }
    let whole = vec!["n=0..9".parse::<Input>().unwrap().integer().unwrap()];
    assert_eq!(Formula::parse("1/(n - 4.5)", whole, &[]).unwrap().samples(None).unwrap().len(), 10);
}

#[test]
fn lambert_w_inverts_its_definition() {
    for w in (-990..7000).map(|i| f64::from(i) / 1000.0).chain([1e-12, 1e-7, 50.0, 600.0]) {
        let found = (w * w.exp()).unary(Unary::Lambertw);
        assert!((found - w).abs() <= 5e-14 * w.abs(), "{found} for {w}");
    }
}

proptest! {
    #![proptest_config(crate::reference::seeded(2000))]

    #[test]
    fn intervals_hold_every_value(lows in [-4.0..4.0, -4.0..4.0], widths in [0.0..5.0, 0.0..2.0], shares in [0.0..=1.0, 0.0..=1.0], whole: bool) {
        let a = Interval::new(lows[0], lows[0] + widths[0]);
        let b = if whole { Interval::point(f64::round(lows[1])) } else { Interval::new(lows[1], lows[1] + widths[1]) };
        let (x, y): (f64, f64) = (a.low + shares[0] * a.width(), b.low + shares[1] * b.width());
        for &function in Unary::VARIANTS {
            let value = x.unary(function);
            prop_assert!(value.is_nan() || a.unary(function).contains(value), "{function:?}");
        }
        for &operator in Binary::VARIANTS {
            let value = x.binary(operator, &y);
            prop_assert!(!value.is_finite() || a.binary(operator, &b).contains(value), "{operator:?}");
        }
    }

    #[test]
    fn no_text_makes_the_parser_panic(text in "[x0-9.e+*/^(),;= π#\n-]{0,12}|\\PC{0,8}") {
        if let Err(error) = parse(&text, &["x=0..1"]) {
            prop_assert!(!error.to_string().is_empty());
        }
    }
}
