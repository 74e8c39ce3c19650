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
