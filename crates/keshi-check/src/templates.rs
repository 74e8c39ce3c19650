//! The small languages inside Perl: patterns, and the templates of `sprintf` and `pack`.
//!
//! Each is read by the code that reads it when a program runs.

use crate::facts::flattened;
use crate::files::{File, Place};
use crate::reading::Reading;
use crate::report::{Finding, code};
use keshi_regex::text::CodePoint;
use keshi_regex::{Flags, Regex, Resolver};
use keshi_runtime::Number;
use keshi_runtime::operands::{Complaint, Operands, Output, Reporter};
use keshi_syntax::features::Feature;
use keshi_syntax::pragmas::{Pragmas, hint};
use keshi_syntax::tree::*;
use keshi_syntax::warnings::Category;

/// A format is tried out, so one that is longer, or has a width of more digits, is left alone.
const LONGEST_FORMAT: usize = 4096;
const MOST_DIGITS: usize = 4;

/// Knows of every name and property that a program could define.
struct Lenient;

impl Resolver for Lenient {
    fn may_defer_properties(&self) -> bool {
        true
    }

    fn library_property(&mut self, _: &str) -> Option<String> {
        Some("0030\n".into())
    }

    fn named_character(&mut self, _: &str) -> Option<Vec<CodePoint>> {
        Some(vec![b'0'.into()])
    }
}

pub fn pattern_fault(sub: &Sub, pattern: &Pattern, pragmas: &Pragmas) -> Option<String> {
    let &[only] = &pattern.parts[..] else { return None };
    let Kind::String(text) = sub.kind(only) else { return None };
    if !pattern.code_blocks.is_empty() || pragmas.has(hint::RE_FLAGS) {
        return None;
    }
    let count = |letter| pattern.modifiers.matches(letter).count();
    let flags = Flags {
        ignore_case: count('i') > 0,
        extended: count('x') > 0,
        extended_more: count('x') > 1,
        no_capture: count('n') > 0,
        enhanced: pragmas.features.has(Feature::EnhancedXx),
        ..Flags::default()
    };
    let message =
        String::from_utf8_lossy(&Regex::new(&text.bytes, text.utf8, flags, &mut Lenient).err()?.0).into_owned();
    Some(message.lines().next().unwrap_or_default().into())
}

/// Stands for the arguments of `sprintf`, and takes the first complaint that a program would get.
struct Trial<'a> {
    /// `None` if it is not known.
    count: Option<usize>,
    pragmas: &'a Pragmas,
}

impl Reporter for Trial<'_> {
    type Error = String;

    fn warn(&mut self, complaint: Complaint, message: String) -> Result<(), String> {
        let warns = |category| self.pragmas.warnings.enabled(category);
        let is_fault = match complaint {
            Complaint::Printf => warns(Category::Printf) != Some(false),
            Complaint::Missing => self.count.is_some() && warns(Category::Missing) != Some(false),
            Complaint::Redundant => self.count.is_some() && warns(Category::Redundant) == Some(true),
            _ => false,
        };
        if is_fault { Err(message) } else { Ok(()) }
    }

    fn error(&mut self, message: String) -> String {
        message
    }
}

impl Operands for Trial<'_> {
    fn count(&self) -> usize {
        self.count.unwrap_or(LONGEST_FORMAT)
    }

    fn number(&mut self, _: usize) -> Result<Number, String> {
        Ok(Number::Int(1))
    }

    fn text(&mut self, _: usize) -> Result<(&[u8], bool), String> {
        Ok((b"1", false))
    }

    fn address(&mut self, _: usize) -> usize {
        1
    }

    fn text_address(&mut self, _: usize) -> Result<usize, String> {
        Ok(1)
    }
}

/// What is wrong with the template that is the first argument of a built-in function.
pub fn template_fault(
    file: &File,
    sub: &Sub,
    function: Builtin,
    arguments: &[NodeId],
    pragmas: &Pragmas,
) -> Option<String> {
    if !matches!(function, Builtin::Sprintf | Builtin::Printf | Builtin::Pack | Builtin::Unpack) {
        return None;
    }
    let arguments = flattened(sub, arguments);
    let (&first, values) = arguments.split_first()?;
    let Kind::String(template) = sub.kind(first) else { return None };
    // A bareword may be a constant, or a sub that gives a list.
    let is_bareword =
        |node| matches!(sub.kind(node), Kind::String(text) if file.slice(sub.node(node).span) == text.bytes);
    if is_bareword(first) {
        return None;
    }
    let count = values.iter().all(|&value| sub.is_scalar(value) && !is_bareword(value)).then_some(values.len());
    let mut trial = Trial { count, pragmas };
    if matches!(function, Builtin::Pack | Builtin::Unpack) {
        return keshi_runtime::pack::check(&template.bytes, function.name, &mut trial).err();
    }
    let mut numbers = template.bytes.split(|byte| !byte.is_ascii_digit());
    if template.bytes.len() > LONGEST_FORMAT || numbers.any(|digits| digits.len() > MOST_DIGITS) {
        return None;
    }
    keshi_runtime::sprintf::format(&template.bytes, template.utf8, &mut trial, function.name, &mut Output::default())
        .err()
}

/// The faults of all the literal patterns. These are found when a file is compiled, even in code that never runs.
pub fn pattern_findings(reading: &Reading) -> Vec<Finding> {
    let own = &reading.program.own;
    let mut findings = Vec::new();
    for sub in reading.all_subs().filter(|_| !reading.changes_patterns && !own.changes_language) {
        let statements =
            sub.nodes.iter().filter_map(|node| if let Kind::Block(it) = &node.kind { Some(it) } else { None });
        let mut sites: Vec<(u32, &Site)> =
            statements.flatten().filter_map(|it| Some((it.node?.0, &*it.site))).collect();
        sites.sort_by_key(|site| site.0);
        for (id, node) in (0..).zip(&sub.nodes) {
            // A statement's node is made after its parts.
            let site = sites.get(sites.partition_point(|site| site.0 < id)).map_or(&*sub.site, |site| site.1);
            if let Kind::Match { pattern, .. }
            | Kind::Substitute { pattern, .. }
            | Kind::QuoteRegex(pattern)
            | Kind::Split { pattern, .. } = &node.kind
                && !pattern.is_expression
                && let Some(message) = pattern_fault(sub, pattern, &site.pragmas)
            {
                let span = Span { end: node.span.end, ..sub.node(pattern.parts[0]).span };
                findings.push(Finding::new(code::BAD_PATTERN, Place { file: own.file.clone(), span }, message));
            }
        }
    }
    findings
}
