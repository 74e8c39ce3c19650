//! Places where a line may be broken. The numbers are those of the rules in Unicode's annex 14.

use icu_properties::props::{EastAsianWidth, GeneralCategory, LineBreak};

use super::{Gap, Segmenter, ends_pairs, is_pictograph, property};
use crate::text::CodePoint;

/// A set of the property's values, so that a rule is one test. A character has just one.
#[derive(Clone, Copy)]
pub(super) struct Class(u64);

macro_rules! classes {
    ($($short:ident $long:ident)*) => { $(const $short: u64 = 1 << LineBreak::$long.to_icu4c_value();)* };
}

classes! {
    AI Ambiguous  AK Aksara  AL Alphabetic  AP AksaraPrebase  AS AksaraStart  B2 BreakBoth  BA BreakAfter
    BB BreakBefore  BK MandatoryBreak  CB ContingentBreak  CJ ConditionalJapaneseStarter  CL ClosePunctuation
    CM CombiningMark  CP CloseParenthesis  CR CarriageReturn  EB EBase  EM EModifier  EX Exclamation  GL Glue
    H2 H2  H3 H3  HH UnambiguousHyphen  HL HebrewLetter  HY Hyphen  ID Ideographic  IN Inseparable  IS InfixNumeric
    JL JL  JT JT  JV JV  LF LineFeed  NL NextLine  NS Nonstarter  NU Numeric  OP OpenPunctuation  PO PostfixNumeric
    PR PrefixNumeric  QU Quotation  RI RegionalIndicator  SA ComplexContext  SG Surrogate  SP Space  SY BreakSymbols
    VF ViramaFinal  VI Virama  WJ WordJoiner  XX Unknown  ZW ZWSpace  ZWJ ZWJ
}

/// Stands for what lies past either end of the subject.
const EDGE: u64 = 1 << 63;
const NEWLINE: u64 = BK | CR | LF | NL;
const MARK: u64 = CM | ZWJ;
const LETTER: u64 = AL | HL;
const HANGUL: u64 = JL | JV | JT | H2 | H3;
const DOTTED_CIRCLE: CodePoint = 0x25CC;

impl Class {
    #[inline(always)]
    fn is(self, classes: u64) -> bool {
        self.0 & classes != 0
    }
}

impl Segmenter for Class {
    /// 1
    #[inline(always)]
    fn of(code: CodePoint) -> Self {
        let class = Self(1 << (property::<LineBreak>(code).to_icu4c_value() & 63));
        match class.0 {
            _ if !class.is(AI | SG | XX | SA | CJ) => class,
            CJ => Self(NS),
            SA if matches!(property(code), GeneralCategory::NonspacingMark | GeneralCategory::SpacingMark) => Self(CM),
            _ => Self(AL),
        }
    }

    #[inline(always)]
    fn breaks(before: Self, after: Self, gap: Gap<'_>) -> bool {
        if before.is(LETTER | NU) && after.is(LETTER | NU) {
            false
        } else if before.is(NEWLINE) {
            !(before.is(CR) && after.is(LF))
        } else if after.is(NEWLINE | SP | ZW) {
            false
        } else if before.is(SP) {
            breaks_after_spaces(after, gap)
        } else {
            before.is(ZW) || !(before.is(ZWJ) || after.is(MARK) || holds_together(gap))
        }
    }
}

/// A character, with any marks that follow it.
#[derive(Clone, Copy)]
struct Unit {
    class: Class,
    code: CodePoint,
}

impl Unit {
    const EDGE: Self = Self { class: Class(EDGE), code: 0 };
    /// 10: what marks count as when they have no base.
    const STRAY: Self = Self { class: Class(AL), code: b'A' as CodePoint };

    #[inline]
    fn of(code: CodePoint) -> Self {
        Self { class: Class::of(code), code }
    }

    #[inline(always)]
    fn is(self, classes: u64) -> bool {
        self.class.is(classes)
    }

    fn is_quote(self, kind: GeneralCategory) -> bool {
        self.is(QU) && property::<GeneralCategory>(self.code) == kind
    }

    fn is_east_asian(self) -> bool {
        matches!(property(self.code), EastAsianWidth::Fullwidth | EastAsianWidth::Wide | EastAsianWidth::Halfwidth)
    }

    fn is_aksara(self, classes: u64) -> bool {
        self.is(classes) || self.code == DOTTED_CIRCLE
    }
}

/// 9: the units before a gap, the nearest first.
#[inline]
fn units_behind(gap: Gap<'_>) -> impl Iterator<Item = Unit> {
    let (mut characters, mut held) = (gap.behind().map(Unit::of), None);
    std::iter::from_fn(move || {
        let unit = held.take().or_else(|| characters.next())?;
        if !unit.is(MARK) {
            return Some(unit);
        }
        held = characters.find(|unit| !unit.is(MARK));
        held.take_if(|base| !base.is(NEWLINE | SP | ZW)).or(Some(Unit::STRAY))
    })
}

/// The unit that is `count` after the one at the gap.
fn unit_ahead(gap: Gap<'_>, count: usize) -> Unit {
    gap.ahead().skip(1).map(Unit::of).filter(|unit| !unit.is(MARK)).nth(count - 1).unwrap_or(Unit::EDGE)
}

/// 15a, given the units before the quote.
fn is_opening_quote(unit: Unit, mut behind: impl Iterator<Item = Unit>) -> bool {
    unit.is_quote(GeneralCategory::InitialPunctuation)
        && behind.next().is_none_or(|unit| unit.is(NEWLINE | OP | QU | GL | SP | ZW))
}

/// 15b
fn is_at_closing_quote(gap: Gap<'_>) -> bool {
    gap.ahead().next().is_some_and(|code| Unit::of(code).is_quote(GeneralCategory::FinalPunctuation))
        && unit_ahead(gap, 1).is(SP | GL | WJ | CL | QU | CP | EX | IS | SY | NEWLINE | ZW | EDGE)
}

/// 8 to 18
fn breaks_after_spaces(after: Class, gap: Gap<'_>) -> bool {
    let mut behind = units_behind(gap);
    let before = behind.find(|unit| !unit.is(SP)).unwrap_or(Unit::EDGE);
    if before.is(ZW) {
        return true;
    }
    let holds = after.is(WJ | CL | CP | EX | SY)
        || before.is(OP)
        || is_opening_quote(before, behind)
        || after.is(QU) && is_at_closing_quote(gap)
        || after.is(IS) && !unit_ahead(gap, 1).is(NU)
        || before.is(CL | CP) && after.is(NS)
        || before.is(B2) && after.is(B2);
    !holds
}

/// 11 to 30b, between two units that are not spaces.
fn holds_together(gap: Gap<'_>) -> bool {
    let before = units_behind(gap).next().unwrap_or(Unit::EDGE);
    let after = gap.ahead().next().map_or(Unit::EDGE, Unit::of);
    let earlier = || units_behind(gap).nth(1).unwrap_or(Unit::EDGE);
    let pair = |left, right| before.is(left) && after.is(right);
    if before.is(WJ | GL | OP) || after.is(WJ | CL | CP | EX | SY | IS) || after.is(GL) && !before.is(BA | HY | HH) {
        return true;
    } else if pair(ID, ID) {
        return false;
    } else if pair(CL | CP, NS) || pair(B2, B2) || (before.is(QU) || after.is(QU)) && holds_quote(before, after, gap) {
        return true;
    } else if before.is(CB) || after.is(CB) {
        return false;
    }
    // 20a to 22
    pair(HY | HH, LETTER) && earlier().is(EDGE | NEWLINE | SP | ZW | CB | GL)
        || after.is(BA | HH | HY | NS | IN)
        || before.is(BB)
        || pair(HY | HH, !HL) && earlier().is(HL)
        || pair(SY, HL)
        // 23 to 25, 28 and 29
        || pair(LETTER | NU, LETTER | NU | PR | PO)
        || pair(PR | PO | IS, LETTER | NU)
        || pair(PR, ID | EB | EM | HANGUL)
        || pair(ID | EB | EM | HANGUL, PO)
        || pair(HY, NU)
        || pair(SY | IS, PO | PR | NU) && ends_number(units_behind(gap))
        || pair(CL | CP, PO | PR) && ends_number(units_behind(gap).skip(1))
        || pair(PO | PR, OP) && (unit_ahead(gap, 1).is(NU) || unit_ahead(gap, 1).is(IS) && unit_ahead(gap, 2).is(NU))
        // 26
        || pair(JL, JL | JV | H2 | H3)
        || pair(JV | H2, JV | JT)
        || pair(JT | H3, JT)
        // 28a
        || before.is(AP) && after.is_aksara(AK | AS)
        || before.is_aksara(AK | AS) && (after.is(VF | VI) || after.is_aksara(AK | AS) && unit_ahead(gap, 1).is(VF))
        || before.is(VI) && after.is_aksara(AK) && earlier().is_aksara(AK | AS)
        // 30 to 30b
        || pair(LETTER | NU, OP) && !after.is_east_asian()
        || pair(CP, LETTER | NU) && !before.is_east_asian()
        || pair(RI, RI) && !ends_pairs(units_behind(gap).map(|unit| unit.code))
        || after.is(EM) && (before.is(EB) || is_future_pictograph(before.code))
}

/// 15a, 15b, 19 and 19a: a line breaks beside a quote only on its outer side, and only amid East Asian text.
fn holds_quote(before: Unit, after: Unit, gap: Gap<'_>) -> bool {
    let earlier = units_behind(gap).nth(1).unwrap_or(Unit::EDGE);
    let is_amid = |left: Unit, right: Unit| left.is_east_asian() && right.is_east_asian();
    after.is(QU) && !(after.is_quote(GeneralCategory::InitialPunctuation) && is_amid(before, unit_ahead(gap, 1)))
        || before.is(QU) && !(before.is_quote(GeneralCategory::FinalPunctuation) && is_amid(earlier, after))
}

fn ends_number(mut behind: impl Iterator<Item = Unit>) -> bool {
    behind.find(|unit| !unit.is(SY | IS)).is_some_and(|unit| unit.is(NU))
}

fn is_future_pictograph(code: CodePoint) -> bool {
    is_pictograph(code) && property::<GeneralCategory>(code) == GeneralCategory::Unassigned
}
