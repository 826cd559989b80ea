//! Users' text on its way into code, where it must stay text.

use std::path::Path;

/// Keywords of C, C++ and Rust, and names that C compilers take for their library's.
const RESERVED: &str = "abstract alignas alignof and and_eq as asm async auto await become bitand bitor bool box break case catch char \
    class compl concept const consteval constexpr constinit continue crate decltype default delete do double dyn else enum explicit \
    export extern false final float fn for friend gen goto if impl in inline int let long loop macro main match mod move mut mutable \
    namespace new noexcept not not_eq nullptr operator or or_eq override priv private protected pub public ref register requires \
    restrict return self Self short signed sizeof static static_assert std struct super switch template this throw trait true try type \
    typedef typeid typename typeof union unsafe unsigned unsized use using virtual void volatile where while xor xor_eq yield \
    abort abs div exit free index labs linux malloc out printf puts qsort rand random read remove rename signal time unix weighted_sums write AVR";
/// The same, for names that also come with the suffixes f and l.
const MATHS: &str = "acos acosh asin asinh atan atan2 atanh cabs carg cbrt ceil conj copysign cos cosh erf erfc exp exp2 exp10 expm1 \
    fabs fdim floor fma fmax fmin fmod frexp gamma hypot isinf isnan j0 j1 jn ldexp lgamma log log10 log1p log2 logb modf nan pow \
    pow10 remainder rint round sin sincos sinh sqrt square tan tanh tgamma trunc y0 y1 yn";

/// The name of the function that an export to `path` defines: its stem, mended to suit C, C++ and Rust.
pub fn function_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let words: Vec<&str> =
        stem.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("_");
    let is_maths = |known| name.strip_prefix(known).is_some_and(|suffix| matches!(suffix, "" | "f" | "l"));
    let reserved = RESERVED.split_whitespace().any(|known| known == name)
        || MATHS.split_whitespace().any(is_maths)
        || name.ends_with("_t");
    match name.chars().next() {
        None => "net".to_owned(),
        Some('0'..='9') => format!("net_{name}"),
        _ if reserved => format!("{name}_net"),
        _ => name,
    }
}

/// One line that cannot end a comment, start one, form a trigraph or reorder the text around it.
pub(super) fn comment_text(text: &str) -> String {
    let mut safe = String::new();
    for c in text.chars() {
        if matches!((safe.chars().next_back(), c), (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')) {
            safe.push(' ');
        }
        match c {
            '\\' => safe.push('∖'),
            '"' | '\'' => safe.push(c),
            _ => safe.extend(c.escape_debug()),
        }
    }
    safe
}

/// A C literal of the same bytes.
pub(super) fn c_string(text: &str) -> String {
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) && !b"\"\\?".contains(&byte);
    let spell =
        |byte: u8| if is_plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:03o}") };
    format!("\"{}\"", text.bytes().map(spell).collect::<String>())
}
