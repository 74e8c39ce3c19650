//! The part of a manual that is about one name, as Markdown. See perlpod.

use crate::files::words_in;

/// No more paragraphs than this are shown.
const MOST_PARAGRAPHS: usize = 20;

/// Formatting codes within more than this many others are left as they are.
const DEEPEST: usize = 8;

struct Paragraph {
    /// Such as `head2` or `item`. It is empty for text.
    command: String,
    text: String,
}

pub(super) struct Section(Vec<Paragraph>);

fn paragraphs(source: &[u8]) -> Vec<Paragraph> {
    let (mut paragraphs, mut is_pod, mut is_open) = (Vec::<Paragraph>::new(), false, false);
    for line in String::from_utf8_lossy(source).lines() {
        let command = line.strip_prefix('=').filter(|it| it.starts_with(|first: char| first.is_ascii_alphabetic()));
        match (command, paragraphs.last_mut()) {
            (Some(command), _) => {
                let (command, text) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
                paragraphs.push(Paragraph { command: command.into(), text: text.trim().into() });
                is_pod = command != "cut";
            }
            _ if !is_pod || line.trim().is_empty() => {}
            (_, Some(last)) if is_open => last.text.extend(["\n", line]),
            _ => paragraphs.push(Paragraph { command: String::new(), text: line.into() }),
        }
        is_open = !line.trim().is_empty();
    }
    paragraphs
}

impl Paragraph {
    /// A heading that is lower than another has a greater rank.
    fn rank(&self) -> Option<u8> {
        if self.command == "item" { Some(u8::MAX) } else { self.command.strip_prefix("head")?.parse().ok() }
    }

    /// Whether it heads the description of a sub, as `name`, `name(...)` and `$x = $object->name` do.
    fn is_about(&self, name: &str) -> bool {
        let text = inline(&self.text, false, 0);
        let is_subject = |at: usize| {
            let before = text[..at].trim_end();
            ["", "*"].contains(&before) || ["->", "::", "=", "&"].iter().any(|sign| before.ends_with(sign))
        };
        self.rank().is_some() && words_in(text.as_bytes(), name).any(is_subject)
    }
}

pub(super) fn section(source: &[u8], name: &str) -> Option<Section> {
    let mut all = paragraphs(source);
    let start = all.iter().position(|it| it.rank().is_some() && it.text.contains(name) && it.is_about(name))?;
    let (rank, mut depth, mut has_text) = (all[start].rank(), 0, false);
    let belongs = |paragraph: &Paragraph| {
        depth += i32::from(paragraph.command == "over") - i32::from(paragraph.command == "back");
        // Several headings can share one description.
        let is_next = has_text && depth == 0 && paragraph.rank().is_some() && paragraph.rank() <= rank;
        has_text |= paragraph.command.is_empty();
        depth >= 0 && !is_next && paragraph.command != "cut"
    };
    Some(Section(all.drain(start..).take_while(belongs).take(MOST_PARAGRAPHS).collect()))
}

/// What a module's manual starts with.
pub(super) fn introduction(source: &[u8]) -> Option<String> {
    let sections: Vec<String> =
        ["NAME", "SYNOPSIS"].iter().filter_map(|name| Some(section(source, name)?.markdown())).collect();
    Some(sections.join("\n\n")).filter(|text| !text.is_empty())
}

impl Section {
    /// The headings that it starts with, as plain text.
    pub fn headings(&self) -> impl Iterator<Item = String> {
        self.0.iter().take_while(|it| it.rank().is_some()).map(|it| inline(&it.text, false, 0).trim().into())
    }

    pub fn markdown(&self) -> String {
        let shown = self.0.iter().filter_map(|paragraph| {
            let text = || inline(&paragraph.text.replace('\n', " "), true, 0).trim().to_string();
            match paragraph.rank() {
                Some(_) if paragraph.text == "*" => None,
                Some(_) => Some(format!("**{}**", text().trim_start_matches("\\* "))),
                None if !paragraph.command.is_empty() => None,
                None if paragraph.text.starts_with([' ', '\t']) => Some(code_block(&paragraph.text)),
                None => Some(text()),
            }
        });
        shown.collect::<Vec<_>>().join("\n\n")
    }
}

/// More backticks than any run of them in the code.
fn fence(code: &str, least: usize) -> String {
    "`".repeat(code.split(|letter| letter != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

pub(super) fn code_block(code: &str) -> String {
    let fence = fence(code, 3);
    format!("{fence}perl\n{code}\n{fence}")
}

/// Text that Markdown shows as it is.
pub(super) fn escaped(text: &str) -> String {
    text.chars()
        .flat_map(|letter| "\\`*_[]<>#|~&".contains(letter).then_some('\\').into_iter().chain([letter]))
        .collect()
}

/// A formatting code at the start of some text: its letter, what is in it, and what follows.
fn formatting_code(text: &str) -> Option<(char, &str, &str)> {
    let rest = text.strip_prefix(|letter| "BCEFILSXZ".contains(letter))?.strip_prefix('<')?;
    let (letter, doubled) = (text.chars().next()?, rest.trim_start_matches('<'));
    if doubled.len() < rest.len() && doubled.starts_with(char::is_whitespace) {
        let (inside, after) = doubled.split_once(&">".repeat(rest.len() - doubled.len() + 1))?;
        return Some((letter, inside.trim(), after));
    }
    let mut depth = 1;
    let end = rest.bytes().enumerate().position(|(at, byte)| {
        let opens = byte == b'<' && at > 0 && rest.as_bytes()[at - 1].is_ascii_uppercase();
        depth += i32::from(opens) - i32::from(byte == b'>');
        depth == 0
    })?;
    Some((letter, &rest[..end], &rest[end + 1..]))
}

/// Text with its formatting codes carried out, as Markdown or as plain text.
fn inline(mut text: &str, is_markdown: bool, depth: usize) -> String {
    let mut output = String::new();
    let literal = |text: &str| if is_markdown { escaped(text) } else { text.into() };
    while let Some(first) = text.chars().next() {
        let Some((letter, inside, after)) = formatting_code(text).filter(|_| depth < DEEPEST) else {
            output += &literal(&text[..first.len_utf8()]);
            text = &text[first.len_utf8()..];
            continue;
        };
        let inner = |is_markdown| inline(inside, is_markdown, depth + 1);
        output += &match (letter, inside) {
            ('X' | 'Z', _) => String::new(),
            ('E', "lt") => literal("<"),
            ('E', "gt") => literal(">"),
            ('E', "verbar") => literal("|"),
            ('E', "sol") => literal("/"),
            ('E', _) => {
                literal(&inside.parse().ok().and_then(char::from_u32).map_or(format!("E<{inside}>"), String::from))
            }
            ('L', _) => {
                inline(inside.split('|').next().unwrap_or_default().trim_start_matches('/'), is_markdown, depth + 1)
            }
            ('C' | 'F', _) if is_markdown => format!("{0} {1} {0}", fence(&inner(false), 1), inner(false)),
            ('B', _) if is_markdown => format!("**{}**", inner(true)),
            ('I', _) if is_markdown => format!("*{}*", inner(true)),
            _ => inner(is_markdown),
        };
        text = after;
    }
    output
}

#[cfg(test)]
mod tests {
    use super::section;

    const MANUAL: &str = "=head1 METHODS\r\n\r\n=over\n\n=item $n = $box->size\n\n=item size(UNIT)\nX<size>\n\n\
        Is I<never> E<lt>0, like C<< $a->b >> and L<this|Other/that>. <b>*\n\n  size('```');\n\n\
        =item colour\n\nThe size of it.\n\n=back\n\n=cut\n";

    #[test]
    fn a_section_ends_at_the_next_name_and_its_text_stays_text() {
        let expected = "**$n = $box-\\>size**\n\n**size(UNIT)**\n\nIs *never* \\<0, like ` $a->b ` and this. \\<b\\>\\*\n\n\
            ````perl\n  size('```');\n````";
        assert_eq!(section(MANUAL.as_bytes(), "size").unwrap().markdown(), expected);
        assert_eq!(section(MANUAL.as_bytes(), "colour").unwrap().markdown(), "**colour**\n\nThe size of it.");
        assert!(section(MANUAL.as_bytes(), "box").is_none());
    }
}
