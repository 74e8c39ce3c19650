//! The calls of a [`Host`], and what they return, as data.

use crate::host::{Declaration, Host, LexicalExport, Literal, Phase, Place, Stop, SubInfo, Use};
use crate::pragmas::Pragmas;
use crate::tree::{Name, Opaque, Sigil, Site, Span, Sub, Text, VariableId};
use std::rc::Rc;

pub(super) struct At(Rc<Site>, u32);

impl At {
    pub fn new(place: Place) -> At {
        At(place.site.clone(), place.line)
    }

    fn place(&self) -> Place<'_> {
        Place { site: &self.0, line: self.1 }
    }
}

pub(super) struct Declared {
    pub name: Name,
    pub offset: u32,
    pub prototype: Option<Rc<str>>,
    pub attributes: Vec<Name>,
    pub is_lvalue: bool,
    pub is_method: bool,
}

/// Each is named for its method, and has that one's arguments.
pub(super) enum Question {
    Glob(Box<str>, Sigil, bool, At),
    FindSub(Box<str>),
    IsImported(Box<str>, Sigil),
    HasVariable(Box<str>, Sigil),
    HasHandle(Box<str>),
    AddHandle(Box<str>),
    IsTopic(Box<str>),
    HasPackage(Box<str>),
    AliasedPackage(Box<str>),
    OriginalName(Box<str>),
    LacksField(Box<str>, Box<str>),
    OpenPackage(Box<str>, Option<Box<str>>),
    Truth(Opaque),
    OverloadedTruth(Opaque),
    LiteralOf(Opaque),
    VersionConstant(Box<Text>, f64),
    FileConstant(At),
    IsBorrowed(Box<[u8]>),
    PrepareForDepth(u32),
    WantsScalar,
    IsRequired,
    /// The sub has no nodes.
    NameAnonymousSub(Box<Sub>),
    DefineLexicalSub(VariableId, Rc<Sub>),
    DeclareSub(Box<Declared>, At),
    DefineSub(Rc<Sub>),
    DefineFormat(Rc<Sub>),
    NoteDeclaration(Span, At),
    PhaseBlock(Phase, Rc<Sub>, Option<Box<Use>>),
    Pragmas,
    SetPragmas(Box<Pragmas>),
    SavePragmas,
    RestorePragmas,
    KeepHints,
    WarnsEverywhere,
    HasFilter,
    Warn(Box<Text>, At),
    CharacterName(Box<str>, At),
    CheckPattern(Box<(Text, Box<str>)>, At),
}

#[derive(Clone)]
pub(super) enum Answer {
    Done,
    Stopped,
    Flag(Option<bool>),
    Name(Option<Name>),
    Opaque(Option<Opaque>),
    Sub(Option<Box<SubInfo>>),
    Literal(Box<Option<Option<Literal>>>),
    Pragmas(Rc<Pragmas>),
    Characters(Option<Box<[u32]>>),
    Exports(Box<[LexicalExport]>),
}

impl Question {
    pub fn put(&self, host: &mut dyn Host) -> Answer {
        let (flag, done) = (|flag| Answer::Flag(Some(flag)), |()| Answer::Done);
        let unless_stopped = |outcome: Result<Answer, Stop>| outcome.unwrap_or(Answer::Stopped);
        match self {
            Question::Glob(name, sigil, may_be_typo, at) => {
                Answer::Opaque(Some(host.glob(name, *sigil, *may_be_typo, at.place())))
            }
            Question::FindSub(name) => Answer::Sub(host.find_sub(name).map(Box::new)),
            Question::IsImported(name, sigil) => flag(host.is_imported(name, *sigil)),
            Question::HasVariable(name, sigil) => flag(host.has_variable(name, *sigil)),
            Question::HasHandle(name) => flag(host.has_handle(name)),
            Question::AddHandle(name) => {
                host.add_handle(name);
                Answer::Done
            }
            Question::IsTopic(name) => flag(host.is_topic(name)),
            Question::HasPackage(name) => flag(host.has_package(name)),
            Question::AliasedPackage(name) => Answer::Name(host.aliased_package(name)),
            Question::OriginalName(name) => Answer::Name(host.original_name(name)),
            Question::LacksField(class, key) => flag(host.lacks_field(class, key)),
            Question::OpenPackage(name, version) => {
                host.open_package(name, version.as_deref());
                Answer::Done
            }
            Question::Truth(constant) => Answer::Flag(host.truth(constant)),
            Question::OverloadedTruth(constant) => Answer::Flag(host.overloaded_truth(constant)),
            Question::LiteralOf(constant) => Answer::Literal(Box::new(host.literal_of(constant))),
            Question::VersionConstant(text, number) => Answer::Opaque(host.version_constant(text, *number)),
            Question::FileConstant(at) => Answer::Opaque(host.file_constant(at.place())),
            Question::IsBorrowed(file) => flag(host.is_borrowed(file)),
            Question::PrepareForDepth(levels) => flag(host.prepare_for_depth(*levels)),
            Question::WantsScalar => flag(host.wants_scalar()),
            Question::IsRequired => flag(host.is_required()),
            Question::NameAnonymousSub(sub) => Answer::Name(host.name_anonymous_sub(sub)),
            Question::DefineLexicalSub(variable, sub) => {
                host.define_lexical_sub(*variable, sub.clone());
                Answer::Done
            }
            Question::DeclareSub(declared, at) => {
                let Declared { ref name, offset, ref prototype, ref attributes, is_lvalue, is_method } = **declared;
                let declaration =
                    Declaration { name, offset, prototype: prototype.clone(), attributes, is_lvalue, is_method };
                unless_stopped(host.declare_sub(declaration, at.place()).map(done))
            }
            Question::DefineSub(sub) => unless_stopped(host.define_sub(sub.clone()).map(done)),
            Question::DefineFormat(format) => unless_stopped(host.define_format(format.clone()).map(done)),
            Question::NoteDeclaration(span, at) => {
                host.note_declaration(*span, at.place());
                Answer::Done
            }
            Question::PhaseBlock(phase, block, origin) => {
                let exports = host.phase_block(*phase, block.clone(), origin.as_deref().cloned());
                unless_stopped(exports.map(|exports| Answer::Exports(exports.into())))
            }
            Question::Pragmas => Answer::Pragmas(host.pragmas()),
            Question::SetPragmas(pragmas) => {
                host.set_pragmas(pragmas);
                Answer::Done
            }
            Question::SavePragmas => {
                host.save_pragmas();
                Answer::Done
            }
            Question::RestorePragmas => unless_stopped(host.restore_pragmas().map(done)),
            Question::KeepHints => {
                host.keep_hints();
                Answer::Done
            }
            Question::WarnsEverywhere => flag(host.warns_everywhere()),
            Question::HasFilter => flag(host.has_filter()),
            Question::Warn(message, at) => unless_stopped(host.warn(Text::clone(message), at.place()).map(done)),
            Question::CharacterName(name, at) => unless_stopped(
                host.character_name(name, at.place()).map(|codes| Answer::Characters(codes.map(Into::into))),
            ),
            Question::CheckPattern(pattern, at) => {
                unless_stopped(host.check_pattern(&pattern.0, &pattern.1, at.place()).map(done))
            }
        }
    }
}
