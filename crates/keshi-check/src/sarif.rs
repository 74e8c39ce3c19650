//! Findings as a log in SARIF 2.1.0, which code-scanning services read.

use crate::files::{File, Place};
use crate::report::{Finding, Report};
use keshi_syntax::tree::Span;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};
use std::path::Path;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A `file:` URI, or for a relative path a relative reference.
pub fn uri(path: &Path) -> String {
    let scheme = if path.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED))
}

/// Square brackets would start a link, and braces a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}") })
}

fn artifact(file: &File) -> Value {
    json!({ "uri": uri(Path::new(file.name.trim_start_matches("./"))) })
}

fn region(file: &File, span: Span) -> Value {
    let [(start_line, start_column), (end_line, end_column)] = [span.start, span.end].map(|offset| {
        let line = file.line_of(offset);
        let before = file.slice(Span { end: offset, ..file.line(line) });
        (line, String::from_utf8_lossy(before).chars().count() + 1)
    });
    json!({ "startLine": start_line, "startColumn": start_column, "endLine": end_line, "endColumn": end_column })
}

fn location(Place { file, span }: &Place) -> Value {
    json!({ "physicalLocation": { "artifactLocation": artifact(file), "region": region(file, *span) } })
}

fn result(finding: &Finding) -> Value {
    let related = finding.related.iter().enumerate().map(|(id, (place, text))| {
        let mut related = location(place);
        (related["id"], related["message"]) = (id.into(), message(text));
        related
    });
    let file = &finding.place.file;
    let fixes = finding.fix.iter().map(|(span, text)| {
        let replacement = json!({ "deletedRegion": region(file, *span), "insertedContent": { "text": text } });
        json!({ "artifactChanges": [{ "artifactLocation": artifact(file), "replacements": [replacement] }] })
    });
    json!({
        "ruleId": finding.code,
        "level": "error",
        "message": message(&finding.message),
        "locations": [location(&finding.place)],
        "relatedLocations": related.collect::<Value>(),
        "fixes": fixes.collect::<Value>(),
    })
}

pub fn log(reports: &[Report]) -> String {
    let findings = || reports.iter().flat_map(|report| &report.findings);
    let codes: std::collections::BTreeSet<&str> = findings().map(|finding| finding.code).collect();
    let failures: Vec<Value> = reports
        .iter()
        .flat_map(|it| &it.failure)
        .map(|it| json!({ "level": "error", "message": message(it) }))
        .collect();
    let rules: Value = codes.iter().map(|code| json!({ "id": code })).collect();
    let run = json!({
        "tool": { "driver": { "name": "keshi", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
        "invocations": [{ "executionSuccessful": failures.is_empty(), "toolExecutionNotifications": failures }],
        "columnKind": "unicodeCodePoints",
        "results": findings().map(result).collect::<Value>(),
    });
    let schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
    format!("{:#}\n", json!({ "$schema": schema, "version": "2.1.0", "runs": [run] }))
}
