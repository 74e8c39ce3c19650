//! The names that `\p{...}` accepts, in every loose form. See perluniprops.

use icu_properties::props::{self, EnumeratedProperty, GeneralCategoryGroup as Group, ParseableEnumeratedProperty};
use icu_properties::script::ScriptWithExtensions;
use icu_properties::{CodePointMapData, PropertyParser};
use std::sync::LazyLock;
use unicode_blocks::UnicodeBlock;

use super::{Posix, has};
use crate::text::CodePoint;

const LAST: CodePoint = 0x10_FFFF;

/// A set of characters defined by Unicode or by Perl.
#[derive(Clone, Copy)]
pub struct Property {
    test: Test,
    negated: bool,
}

#[derive(Clone, Copy)]
enum Test {
    Category(Group),
    Binary(fn(CodePoint) -> bool),
    /// A look-up, and the value it must give.
    Value(fn(u32) -> u32, u32),
    ScriptExtension(props::Script),
    Range(CodePoint, CodePoint),
    Posix(Posix),
    AsciiPosix(Posix),
}

/// A character past Unicode has the properties of an unassigned one.
fn clamp(code: CodePoint) -> u32 {
    code.min(LAST) as u32
}

pub(super) fn in_category(code: CodePoint, group: Group) -> bool {
    group.contains(CodePointMapData::<props::GeneralCategory>::new().get32(clamp(code)))
}

impl Property {
    /// The property written `\p{text}`.
    pub fn named(text: &str, ignore_case: bool) -> Option<Self> {
        let Some((name, value)) = text.split_once(['=', ':']) else {
            let name = loosen(text);
            let test = single(&name, ignore_case).or_else(|| single(name.strip_prefix("is")?, ignore_case));
            let test = test
                .or_else(|| block(name.strip_prefix("in").or(name.strip_prefix("is"))?))
                .or_else(|| block(&name))?;
            return Some(Self { test, negated: false });
        };
        if matches!(&*loosen(name), "na" | "name") {
            return super::character_named(value.trim())
                .map(|code| Self { test: Test::Range(code, code), negated: false });
        }
        let (name, value) = (loosen(name), loosen(value.strip_prefix(':').unwrap_or(value)));
        compound(&name, &value, ignore_case).or_else(|| compound(name.strip_prefix("is")?, &value, ignore_case))
    }

    pub(crate) fn minding_case(text: &str) -> Option<Self> {
        Self::named(text, false)
    }

    /// Why Unicode no longer wants a property used.
    pub(crate) fn deprecation(text: &str) -> Option<&'static str> {
        let name = loosen(text);
        match name.split_once(['=', ':']).unwrap_or((&name, "")) {
            ("hyphen", _) => Some("Supplanted by Line_Break property values; see www.unicode.org/reports/tr14"),
            ("lb" | "linebreak", "sg" | "surrogate") => Some(
                "Surrogates should never appear in well-formed text, and therefore shouldn't be the basis for line breaking",
            ),
            _ => None,
        }
    }
    /// Whether it is one of Unicode's own, and holds for characters that Unicode does not have.
    pub(crate) fn holds_past_unicode(&self) -> bool {
        !matches!(self.test, Test::Range(..) | Test::Posix(_) | Test::AsciiPosix(_)) && self.contains(LAST + 1)
    }
    pub fn contains(&self, code: CodePoint) -> bool {
        let found = match self.test {
            Test::Category(group) => in_category(code, group),
            Test::Binary(test) => test(code),
            Test::Value(get, value) => get(clamp(code)) == value,
            Test::ScriptExtension(script) => ScriptWithExtensions::new().has_script32(clamp(code), script),
            Test::Range(low, high) => (low..=high).contains(&code),
            Test::Posix(posix) => posix.contains(code),
            Test::AsciiPosix(posix) => code < 0x80 && posix.contains(code),
        };
        found != self.negated
    }
}

fn loose_bytes(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().filter(|byte| !matches!(byte, b'_' | b'-') && !byte.is_ascii_whitespace()).map(u8::to_ascii_lowercase)
}

fn loosen(name: &str) -> String {
    let loose: String = loose_bytes(name.as_bytes()).map(char::from).collect();
    // `L_` is the one name whose underscore matters.
    if name.trim_end().ends_with('_') && matches!(&*loose, "l" | "isl") { loose + "c" } else { loose }
}

fn is_spelt(official: &[u8], loose: &str) -> bool {
    loose_bytes(official).eq(loose.bytes())
}

/// A name with no `=`, other than a block's.
fn single(name: &str, ignore_case: bool) -> Option<Test> {
    perl_extension(name, ignore_case)
        .or_else(|| binary(name, ignore_case))
        .or_else(|| category(name, ignore_case))
        .or_else(|| PropertyParser::new().get_loose(name).map(Test::ScriptExtension))
}

fn perl_extension(name: &str, ignore_case: bool) -> Option<Test> {
    let posix = |name: &str| Posix::named(name.as_bytes()).map(|posix| posix.ignoring_case(ignore_case));
    Some(match name {
        "any" | "unicode" => Test::Range(0, LAST),
        "all" => Test::Range(0, CodePoint::MAX),
        "assigned" => Test::Category(Group::Unassigned.complement()),
        "title" | "titlecase" if ignore_case => Test::Posix(Posix::Cased),
        "title" | "titlecase" => Test::Category(Group::TitlecaseLetter),
        "punct" => Test::Category(Group::Punctuation),
        "horizspace" => Test::Posix(Posix::Horizontal),
        "vertspace" => Test::Posix(Posix::Vertical),
        "spaceperl" | "xperlspace" => Test::Posix(Posix::Space),
        "perlspace" => Test::AsciiPosix(Posix::Space),
        "perlword" => Test::AsciiPosix(Posix::Word),
        "perlidstart" => Test::Binary(super::is_identifier_start),
        "perlidcont" => Test::Binary(super::is_identifier_continue),
        "perlcharnamebegin" => Test::Binary(|code| Posix::Alpha.contains(code) && super::is_identifier_start(code)),
        "perlcharnamecontinue" => {
            Test::Binary(|code| super::is_identifier_continue(code) || b" ()-".iter().any(|&byte| code == byte.into()))
        }
        "perlfoldstomultichar" => Test::Binary(|code| super::foldcase(code).len() > 1),
        "perlnchar" => Test::Binary(has::<props::NoncharacterCodePoint>),
        "perlpatws" => Test::Binary(super::is_pattern_space),
        "perlquotemeta" => Test::Binary(super::needs_quoting),
        "perlsurrogate" => Test::Category(Group::Surrogate),
        _ => match name.strip_prefix("posix") {
            Some(rest) => Test::AsciiPosix(posix(rest)?),
            None => Test::Posix(posix(name.strip_prefix("xposix").unwrap_or(name))?),
        },
    })
}

fn binary(name: &str, ignore_case: bool) -> Option<Test> {
    if ignore_case && matches!(name, "upper" | "uppercase" | "lower" | "lowercase") {
        return Some(Test::Posix(Posix::Cased));
    }
    type Entry = (&'static [u8], &'static [u8], fn(CodePoint) -> bool);
    const fn entry<P: props::BinaryProperty>() -> Entry {
        (P::NAME, P::SHORT_NAME, has::<P>)
    }
    macro_rules! table {
        ($($property:ident)*) => { &[$(entry::<props::$property>()),*] };
    }
    const TABLE: &[Entry] = table! {
        Alphabetic AsciiHexDigit BidiControl BidiMirrored CaseIgnorable Cased ChangesWhenCasefolded
        ChangesWhenCasemapped ChangesWhenLowercased ChangesWhenNfkcCasefolded ChangesWhenTitlecased
        ChangesWhenUppercased Dash DefaultIgnorableCodePoint Deprecated Diacritic Emoji EmojiComponent EmojiModifier
        EmojiModifierBase EmojiPresentation ExtendedPictographic Extender FullCompositionExclusion GraphemeBase
        GraphemeExtend HexDigit Hyphen IdCompatMathContinue IdCompatMathStart IdContinue IdStart Ideographic
        IdsBinaryOperator IdsTrinaryOperator IdsUnaryOperator JoinControl LogicalOrderException Lowercase Math
        ModifierCombiningMark NoncharacterCodePoint PatternSyntax PatternWhiteSpace PrependedConcatenationMark
        QuotationMark Radical RegionalIndicator SentenceTerminal SoftDotted TerminalPunctuation UnifiedIdeograph
        Uppercase VariationSelector WhiteSpace XidContinue XidStart
    };
    let name = if name == "space" { "whitespace" } else { name };
    TABLE
        .iter()
        .find(|(long, short, _)| is_spelt(long, name) || is_spelt(short, name))
        .map(|entry| Test::Binary(entry.2))
}

fn category(name: &str, ignore_case: bool) -> Option<Test> {
    let group: Group = PropertyParser::new().get_loose(if name == "l&" { "lc" } else { name })?;
    let is_one_case = [Group::UppercaseLetter, Group::LowercaseLetter, Group::TitlecaseLetter].contains(&group);
    Some(Test::Category(if ignore_case && is_one_case { Group::CasedLetter } else { group }))
}

fn block(name: &str) -> Option<Test> {
    let name = match name {
        "ascii" => "basiclatin",
        "latin1" | "latin1sup" => "latin1supplement",
        "greek" => "greekandcoptic",
        "cjk" => "cjkunifiedideographs",
        "cjksymbols" => "cjksymbolsandpunctuation",
        "diacriticals" => "combiningdiacriticalmarks",
        "jamo" => "hanguljamo",
        "hangul" => "hangulsyllables",
        "punctuation" => "generalpunctuation",
        "pua" | "privateuse" => "privateusearea",
        _ => name,
    };
    // Most other short names cut words short: `LatinExtA`, `MiscSymbols`, `CyrillicSup`.
    let shorten = |long: &str| {
        [("extended", "ext"), ("extensions", "ext"), ("extension", "ext"), ("supplemental", "sup")]
            .into_iter()
            .chain([
                ("supplementary", "sup"),
                ("supplement", "sup"),
                ("miscellaneous", "misc"),
                ("mathematical", "math"),
            ])
            .chain([("unifiedideographs", ""), ("compatibility", "compat")])
            .fold(loosen(long), |text, (word, short)| text.replace(word, short))
    };
    static BLOCKS: LazyLock<Vec<UnicodeBlock>> = LazyLock::new(all_blocks);
    let blocks = &*BLOCKS;
    let short = shorten(name);
    let found = blocks.iter().find(|block| is_spelt(block.name().as_bytes(), name));
    let found = found.or_else(|| blocks.iter().find(|block| shorten(block.name()) == short))?;
    Some(Test::Range(found.start().into(), found.end().into()))
}

/// The crate can only be asked about characters, and slowly, so the planes that have no blocks are passed over.
fn all_blocks() -> Vec<UnicodeBlock> {
    let mut blocks = vec![
        unicode_blocks::HIGH_SURROGATES,
        unicode_blocks::HIGH_PRIVATE_USE_SURROGATES,
        unicode_blocks::LOW_SURROGATES,
    ];
    for mut codes in [0..0x3_4000, 0xE_0000..0xE_0200, 0xF_0000..0x11_0000] {
        while !codes.is_empty() {
            let block = char::from_u32(codes.start).and_then(unicode_blocks::find_unicode_block);
            codes.start = block.map_or(codes.start + 16, |block| block.end() + 1);
            blocks.extend(block);
        }
    }
    blocks
}

fn enumerated<P: EnumeratedProperty + ParseableEnumeratedProperty>(name: &str, value: &str) -> Option<Test> {
    if !is_spelt(P::NAME, name) && !is_spelt(P::SHORT_NAME, name) {
        return None;
    }
    let value = PropertyParser::<P>::new().get_loose(value)?;
    Some(Test::Value(|code| CodePointMapData::<P>::new().get32(code).to_u32(), value.to_u32()))
}

/// A name and a value.
fn compound(name: &str, value: &str, ignore_case: bool) -> Option<Property> {
    if let Some(test) = binary(name, ignore_case) {
        let negated = match value {
            "y" | "yes" | "t" | "true" => false,
            "n" | "no" | "f" | "false" => true,
            _ => return None,
        };
        return Some(Property { test, negated });
    }
    macro_rules! first_of {
        ($($property:ident)*) => { None$(.or_else(|| enumerated::<props::$property>(name, value)))* };
    }
    let test = match name {
        "gc" | "generalcategory" | "category" => category(value, ignore_case),
        "scx" | "scriptextensions" => PropertyParser::new().get_loose(value).map(Test::ScriptExtension),
        "blk" | "block" => block(value),
        "ccc" | "canonicalcombiningclass" if value.parse::<u8>().is_ok() => {
            let get =
                |code| CodePointMapData::<props::CanonicalCombiningClass>::new().get32(code).to_icu4c_value().into();
            value.parse().ok().map(|value| Test::Value(get, value))
        }
        _ => first_of! {
            Script BidiClass CanonicalCombiningClass EastAsianWidth GraphemeClusterBreak HangulSyllableType
            IndicConjunctBreak IndicSyllabicCategory JoiningGroup JoiningType LineBreak NumericType SentenceBreak
            VerticalOrientation WordBreak
        },
    };
    Some(Property { test: test?, negated: false })
}
