//! The version of Perl that this parser reads, and what `use VERSION` and `require VERSION` make of others.

/// The minor version of Perl 5.
pub const MINOR: u32 = 44;

/// The three numbers of `v5.36.1`, `5.36.1` or `5.036001`.
pub fn parts(text: &str) -> [u32; 3] {
    let text = text.replace('_', "");
    let number = |digits: &str| if digits.is_empty() { 0 } else { digits.parse().unwrap_or(u32::MAX) };
    if text.starts_with('v') || text.matches('.').count() > 1 {
        let mut parts = text.trim_start_matches('v').split('.');
        return [(); 3].map(|()| parts.next().map_or(0, number));
    }
    let (major, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let fraction = format!("{fraction:0<6}");
    [Some(major), fraction.get(..3), fraction.get(3..6)].map(|digits| digits.map_or(0, number))
}

/// Why code that asks for this version cannot run; with `is_no`, code that asks for an older one.
pub fn refusal(text: &str, is_no: bool) -> Option<String> {
    let wanted @ [major, minor, patch] = parts(text);
    let (shown, ours) = (format!("v{major}.{minor}.{patch}"), format!("v5.{MINOR}.0"));
    if (wanted > [5, MINOR, 0]) == is_no {
        return None;
    }
    Some(if is_no {
        format!("Perls since {shown} too modern--this is {ours}, stopped")
    } else if major == 5 && minor >= 100 && !text.starts_with('v') && text.len() < 5 {
        let meant = if minor >= 600 { minor / 100 } else { minor / 10 };
        format!("Perl {shown} required (did you mean v5.{meant}.0?)--this is only {ours}, stopped")
    } else {
        format!("Perl {shown} required--this is only {ours}, stopped")
    })
}

/// Why the text is not a version in the strict form that `package` wants.
pub(crate) fn strict_fault(text: &str) -> Option<&'static str> {
    let (is_dotted, digits) = text.strip_prefix('v').map_or((false, text), |digits| (true, digits));
    let parts: Vec<&str> = digits.split('.').collect();
    let starts_with_digit = |part: &&str| part.starts_with(|first: char| first.is_ascii_digit());
    let too_short = "dotted-decimal versions require at least three parts";
    Some(match &parts[..] {
        [first, ..] if is_dotted && !starts_with_digit(first) => too_short,
        ["", _, ..] => "0 before decimal required",
        [first, ..] if !starts_with_digit(first) => "non-numeric data",
        [first, ..] if first.starts_with('0') && starts_with_digit(&&first[1..]) => "no leading zeros",
        [first, second, ..] if !is_dotted && !first.contains('_') && !starts_with_digit(second) => {
            "fractional part required"
        }
        _ if text.contains('_') => "no underscores",
        _ if !digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => "non-numeric data",
        [_, _, _, ..] if !is_dotted => "dotted-decimal versions must begin with 'v'",
        [_, rest @ ..] if is_dotted && rest.iter().any(|part| part.len() > 3) => "maximum 3 digits between decimals",
        [_] | [_, _] if is_dotted => too_short,
        _ => return None,
    })
}
