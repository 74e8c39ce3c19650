//! A parse that is kept for another process, with all that the parser asked of its host.
//!
//! The parser is a function of its source and its host's answers. So if a new host is asked the same questions, which
//! also makes it define the subs and run the `BEGIN` blocks, and gives the same answers, the old tree is the right one.
//! If it gives another, a real parse catches up with the answers so far, and goes on from there.

mod questions;
mod session;

use crate::host::{Host, LexicalExport, SubInfo};
use crate::pragmas::Pragmas;
use crate::tree::{Copied, Opaque};
use crate::{Failure, Parsed, Source, inert::InertHost, parse};
use questions::{Answer, Question};
use session::Session;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

/// What a kept tree has in place of a glob or a value: the one that the new host gives.
#[derive(Default)]
pub struct Pending(pub OnceCell<Opaque>);

/// What a host answered during one parse.
pub struct Answers(Vec<Answer>);

pub struct Transcript {
    /// The package in which the file began, unless its first statement chooses another.
    package: Option<Rc<str>>,
    exchanges: Vec<(Question, Answer)>,
    /// It is used only once, since its tree then belongs to one interpreter's globs.
    parsed: Cell<Option<Parsed>>,
}

/// Parses as usual. There are no answers if the source does what a transcript cannot hold, such as filter itself.
pub fn parse_noting(source: Source, host: &mut dyn Host) -> (Result<Parsed, Failure>, Option<Answers>) {
    let mut session = Session::new(host, Vec::new());
    let outcome = parse(source, &mut session);
    let answers = session.exchanges().filter(|_| outcome.is_ok());
    (outcome, answers.map(|exchanges| Answers(exchanges.into_iter().map(|exchange| exchange.1).collect())))
}

fn starts_with_package(text: &[u8]) -> bool {
    let lines = text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.into_iter().find(|line| !line.is_empty() && !line.starts_with(b"#")).unwrap_or_default();
    let statement =
        first.strip_prefix(b"package ").and_then(|rest| rest.split_inclusive(|byte| b";{#".contains(byte)).next());
    statement.is_some_and(|statement| statement.ends_with(b";"))
}

fn pending(like: &Opaque) -> Opaque {
    let pending = Rc::new(Pending::default());
    if like.is::<Copied>() { Rc::new(Copied(pending)) } else { pending }
}

/// Gives a [`Pending`] its value. False if it cannot stand for that.
fn settle(kept: &Option<Opaque>, given: &Option<Opaque>) -> bool {
    let (Some(kept), Some(given)) = (kept, given) else { return kept.is_none() && given.is_none() };
    let [kept_inner, given_inner] = [kept, given].map(|it| it.downcast_ref::<Copied>().map_or(it, |copied| &copied.0));
    let is_settled = |pending: &Pending| Rc::ptr_eq(pending.0.get_or_init(|| given_inner.clone()), given_inner);
    kept.is::<Copied>() == given.is::<Copied>() && kept_inner.downcast_ref().is_some_and(is_settled)
}

fn copy_name(name: &Option<Rc<str>>) -> Option<Rc<str>> {
    name.as_deref().map(Rc::from)
}

fn copy_info(info: &SubInfo) -> SubInfo {
    SubInfo {
        prototype: copy_name(&info.prototype),
        constant: info.constant.as_ref().map(pending),
        keyword: copy_name(&info.keyword),
        experimental: copy_name(&info.experimental),
        ..*info
    }
}

fn settle_info(kept: &SubInfo, given: &SubInfo) -> bool {
    let flags = |info: &SubInfo| [info.is_imported, info.is_defined, info.is_lvalue, info.is_method];
    (&kept.prototype, &kept.keyword, &kept.experimental) == (&given.prototype, &given.keyword, &given.experimental)
        && flags(kept) == flags(given)
        && settle(&kept.constant, &given.constant)
}

impl Answers {
    /// The same, with nothing shared and nothing of the host's.
    fn copy(&self) -> Vec<Answer> {
        let mut last: Option<(Rc<Pragmas>, Rc<Pragmas>)> = None;
        let copy = |answer: &Answer| match answer {
            Answer::Opaque(opaque) => Answer::Opaque(opaque.as_ref().map(pending)),
            Answer::Name(name) => Answer::Name(copy_name(name)),
            Answer::Sub(info) => Answer::Sub(info.as_ref().map(|info| Box::new(copy_info(info)))),
            Answer::Pragmas(pragmas) => {
                last.take_if(|last| !Rc::ptr_eq(&last.0, pragmas));
                let own = || {
                    let warnings = crate::warnings::Warnings(pragmas.warnings.0.as_deref().map(Into::into));
                    (
                        pragmas.clone(),
                        Rc::new(Pragmas { warnings, hint_hash: pragmas.hint_hash.as_ref().map(pending), ..**pragmas }),
                    )
                };
                Answer::Pragmas(last.get_or_insert_with(own).1.clone())
            }
            Answer::Exports(exports) => {
                let copy = |it: &LexicalExport| LexicalExport {
                    sigil: it.sigil,
                    name: Rc::from(&*it.name),
                    glob: pending(&it.glob),
                    info: copy_info(&it.info),
                };
                Answer::Exports(exports.iter().map(copy).collect())
            }
            plain => plain.clone(),
        };
        self.0.iter().map(copy).collect()
    }
}

impl Answer {
    /// Whether the parser would do with `given` what it did with this, whose pending values are then those of `given`.
    fn settle(&self, given: &Answer) -> bool {
        match (self, given) {
            (Answer::Done, Answer::Done) => true,
            (Answer::Flag(kept), Answer::Flag(given)) => kept == given,
            (Answer::Name(kept), Answer::Name(given)) => kept == given,
            (Answer::Literal(kept), Answer::Literal(given)) => kept == given,
            (Answer::Characters(kept), Answer::Characters(given)) => kept == given,
            (Answer::Opaque(kept), Answer::Opaque(given)) => settle(kept, given),
            (Answer::Sub(Some(kept)), Answer::Sub(Some(given))) => settle_info(kept, given),
            (Answer::Sub(None), Answer::Sub(None)) => true,
            (Answer::Pragmas(kept), Answer::Pragmas(given)) => {
                (kept.hints, kept.features, kept.has_perl6_patterns, kept.debugging)
                    == (given.hints, given.features, given.has_perl6_patterns, given.debugging)
                    && kept.warnings == given.warnings
                    && settle(&kept.hint_hash, &given.hint_hash)
            }
            (Answer::Exports(kept), Answer::Exports(given)) => {
                let agrees = |(kept, given): (&LexicalExport, &LexicalExport)| {
                    (kept.sigil, &kept.name) == (given.sigil, &given.name)
                        && settle(&Some(kept.glob.clone()), &Some(given.glob.clone()))
                        && settle_info(&kept.info, &given.info)
                };
                kept.len() == given.len() && kept.iter().zip(given).all(agrees)
            }
            _ => false,
        }
    }
}

impl Transcript {
    /// Parses the source again, with no host but the answers. All that it holds is newly allocated.
    pub fn new(source: Source, answers: &Answers, finish: impl FnOnce(&mut Parsed)) -> Option<Transcript> {
        let package = (!starts_with_package(&source.text.bytes)).then(|| source.package.clone());
        let mut inert = InertHost::default();
        let mut session = Session::new(&mut inert, answers.copy());
        let mut parsed = parse(source, &mut session).ok()?;
        finish(&mut parsed);
        Some(Transcript { package, exchanges: session.exchanges()?, parsed: Some(parsed).into() })
    }

    /// Does what [`parse`] does for the text that this was made of. The flag is whether the kept tree would serve.
    pub fn parse(&self, source: Source, host: &mut dyn Host) -> (Result<Parsed, Failure>, bool) {
        let is_same = self.package.as_ref().is_none_or(|package| *package == source.package);
        let Some(parsed) = is_same.then(|| self.parsed.take()).flatten() else { return (parse(source, host), false) };
        for (count, (question, kept)) in self.exchanges.iter().enumerate() {
            let given = question.put(host);
            if !kept.settle(&given) {
                let earlier = self.exchanges[..count].iter().map(|exchange| exchange.1.clone());
                return (parse(source, &mut Session::new(host, earlier.chain([given]).collect())), false);
            }
        }
        (Ok(parsed), true)
    }
}
