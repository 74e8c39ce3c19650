//! A host that gives the answers which it knows, and after those asks another.

use super::questions::{Answer, At, Declared, Question};
use crate::host::*;
use crate::pragmas::Pragmas;
use crate::tree::{Name, Opaque, Sigil, Span, Sub, Text, VariableId};
use std::cell::RefCell;
use std::rc::Rc;

pub(super) struct Session<'a>(RefCell<State<'a>>);

struct State<'a> {
    host: &'a mut dyn Host,
    known: std::vec::IntoIter<Answer>,
    /// `None` once there has been a call that is no [`Question`].
    exchanges: Option<Vec<(Question, Answer)>>,
}

impl<'a> Session<'a> {
    pub fn new(host: &'a mut dyn Host, known: Vec<Answer>) -> Session<'a> {
        Session(RefCell::new(State { host, known: known.into_iter(), exchanges: Some(Vec::new()) }))
    }

    pub fn exchanges(self) -> Option<Vec<(Question, Answer)>> {
        self.0.into_inner().exchanges
    }

    fn ask(&self, question: Question) -> Answer {
        let state = &mut *self.0.borrow_mut();
        let answer = state.known.next().unwrap_or_else(|| question.put(state.host));
        if let Some(exchanges) = &mut state.exchanges {
            exchanges.push((question, answer.clone()));
        }
        answer
    }

    fn truth_of(&self, question: Question) -> Option<bool> {
        if let Answer::Flag(flag) = self.ask(question) { flag } else { None }
    }

    fn holds(&self, question: Question) -> bool {
        self.truth_of(question) == Some(true)
    }

    fn name(&self, question: Question) -> Option<Name> {
        if let Answer::Name(name) = self.ask(question) { name } else { None }
    }

    fn opaque(&self, question: Question) -> Option<Opaque> {
        if let Answer::Opaque(opaque) = self.ask(question) { opaque } else { None }
    }

    fn outcome(&self, question: Question) -> Result<(), Stop> {
        if let Answer::Stopped = self.ask(question) { Err(Stop) } else { Ok(()) }
    }

    fn unrecorded(&mut self) -> &mut dyn Host {
        let state = self.0.get_mut();
        state.exchanges = None;
        state.host
    }
}

impl Host for Session<'_> {
    fn glob(&mut self, name: &str, sigil: Sigil, may_be_typo: bool, place: Place) -> Opaque {
        self.opaque(Question::Glob(name.into(), sigil, may_be_typo, At::new(place))).unwrap_or_else(|| Rc::new(()))
    }

    fn find_sub(&mut self, name: &str) -> Option<SubInfo> {
        if let Answer::Sub(info) = self.ask(Question::FindSub(name.into())) { info.map(|info| *info) } else { None }
    }

    fn is_imported(&mut self, name: &str, sigil: Sigil) -> bool {
        self.holds(Question::IsImported(name.into(), sigil))
    }

    fn has_variable(&mut self, name: &str, sigil: Sigil) -> bool {
        self.holds(Question::HasVariable(name.into(), sigil))
    }

    fn has_handle(&mut self, name: &str) -> bool {
        self.holds(Question::HasHandle(name.into()))
    }

    fn truth(&self, constant: &Opaque) -> Option<bool> {
        self.truth_of(Question::Truth(constant.clone()))
    }

    fn literal_of(&self, constant: &Opaque) -> Option<Option<Literal>> {
        if let Answer::Literal(literal) = self.ask(Question::LiteralOf(constant.clone())) { *literal } else { None }
    }

    fn overloaded_truth(&mut self, constant: &Opaque) -> Option<bool> {
        self.truth_of(Question::OverloadedTruth(constant.clone()))
    }

    fn prepare_for_depth(&mut self, levels: u32) -> bool {
        self.holds(Question::PrepareForDepth(levels))
    }

    fn wants_scalar(&self) -> bool {
        self.holds(Question::WantsScalar)
    }

    fn version_constant(&mut self, text: &Text, number: f64) -> Option<Opaque> {
        self.opaque(Question::VersionConstant(text.clone().into(), number))
    }

    fn file_constant(&mut self, place: Place) -> Option<Opaque> {
        self.opaque(Question::FileConstant(At::new(place)))
    }

    fn original_name(&mut self, name: &str) -> Option<Name> {
        self.name(Question::OriginalName(name.into()))
    }

    fn is_required(&self) -> bool {
        self.holds(Question::IsRequired)
    }

    fn name_anonymous_sub(&mut self, sub: &Sub) -> Option<Name> {
        self.name(Question::NameAnonymousSub(Box::new(sub.heading())))
    }

    fn is_topic(&mut self, name: &str) -> bool {
        self.holds(Question::IsTopic(name.into()))
    }

    fn add_handle(&mut self, name: &str) {
        self.ask(Question::AddHandle(name.into()));
    }

    fn lacks_field(&mut self, class: &str, key: &str) -> bool {
        self.holds(Question::LacksField(class.into(), key.into()))
    }

    fn define_lexical_sub(&mut self, variable: VariableId, sub: Rc<Sub>) {
        self.ask(Question::DefineLexicalSub(variable, sub));
    }

    fn has_package(&mut self, name: &str) -> bool {
        self.holds(Question::HasPackage(name.into()))
    }

    fn open_package(&mut self, name: &str, version: Option<&str>) {
        self.ask(Question::OpenPackage(name.into(), version.map(Into::into)));
    }

    fn aliased_package(&mut self, name: &str) -> Option<Name> {
        self.name(Question::AliasedPackage(name.into()))
    }

    fn declare_sub(&mut self, declaration: Declaration, place: Place) -> Result<(), Stop> {
        let Declaration { name, offset, prototype, attributes, is_lvalue, is_method } = declaration;
        let declared =
            Declared { name: name.into(), offset, prototype, attributes: attributes.into(), is_lvalue, is_method };
        self.outcome(Question::DeclareSub(Box::new(declared), At::new(place)))
    }

    fn define_sub(&mut self, sub: Rc<Sub>) -> Result<(), Stop> {
        self.outcome(Question::DefineSub(sub))
    }

    fn define_format(&mut self, format: Rc<Sub>) -> Result<(), Stop> {
        self.outcome(Question::DefineFormat(format))
    }

    fn note_declaration(&mut self, span: Span, place: Place) {
        self.ask(Question::NoteDeclaration(span, At::new(place)));
    }

    fn phase_block(&mut self, phase: Phase, block: Rc<Sub>, origin: Option<Use>) -> Result<Vec<LexicalExport>, Stop> {
        match self.ask(Question::PhaseBlock(phase, block, origin.map(Box::new))) {
            Answer::Exports(exports) => Ok(exports.into()),
            _ => Err(Stop),
        }
    }

    fn pragmas(&mut self) -> Rc<Pragmas> {
        if let Answer::Pragmas(pragmas) = self.ask(Question::Pragmas) { pragmas } else { Rc::default() }
    }

    fn set_pragmas(&mut self, pragmas: &Pragmas) {
        self.ask(Question::SetPragmas(pragmas.clone().into()));
    }

    fn save_pragmas(&mut self) {
        self.ask(Question::SavePragmas);
    }

    fn restore_pragmas(&mut self) -> Result<(), Stop> {
        self.outcome(Question::RestorePragmas)
    }

    fn keep_hints(&mut self) {
        self.ask(Question::KeepHints);
    }

    fn warns_everywhere(&mut self) -> bool {
        self.holds(Question::WarnsEverywhere)
    }

    fn warn(&mut self, message: Text, place: Place) -> Result<(), Stop> {
        self.outcome(Question::Warn(message.into(), At::new(place)))
    }

    fn is_borrowed(&self, file: &[u8]) -> bool {
        self.holds(Question::IsBorrowed(file.into()))
    }

    fn character_name(&mut self, name: &str, place: Place) -> Result<Option<Vec<u32>>, Stop> {
        match self.ask(Question::CharacterName(name.into(), At::new(place))) {
            Answer::Characters(codes) => Ok(codes.map(Into::into)),
            _ => Err(Stop),
        }
    }

    fn check_pattern(&mut self, pattern: &Text, modifiers: &str, place: Place) -> Result<(), Stop> {
        self.outcome(Question::CheckPattern(Box::new((pattern.clone(), modifiers.into())), At::new(place)))
    }

    fn has_filter(&mut self) -> bool {
        self.holds(Question::HasFilter)
    }

    fn describe_malformed(&mut self, bytes: &[u8]) -> Vec<String> {
        self.unrecorded().describe_malformed(bytes)
    }

    fn apply_attributes(&mut self, sub: &Rc<Sub>, attributes: &[Name]) -> Result<Attributed, Stop> {
        self.unrecorded().apply_attributes(sub, attributes)
    }

    fn missing_handler(&mut self, key: &str) -> Option<MissingHandler> {
        self.unrecorded().missing_handler(key)
    }

    fn define_class(&mut self, class: &Name, event: ClassEvent, place: Place) -> Result<u32, Stop> {
        self.unrecorded().define_class(class, event, place)
    }

    fn takes_error(&mut self, message: &Text, span: Span) -> bool {
        self.unrecorded().takes_error(message, span)
    }

    fn overload_literal(
        &mut self,
        key: &str,
        source: Text,
        value: Literal,
        usage: Option<&str>,
        place: Place,
    ) -> Result<Option<Opaque>, Stop> {
        self.unrecorded().overload_literal(key, source, value, usage, place)
    }

    fn start_filtering(&mut self, unread: Vec<u8>) {
        self.unrecorded().start_filtering(unread);
    }

    fn read_source(&mut self, buffer: &mut Vec<u8>) -> Result<bool, Stop> {
        self.unrecorded().read_source(buffer)
    }
}
