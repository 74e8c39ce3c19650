//! The files that a frozen program loads later, kept as trees so that it need not parse them.

use super::host::VmHost;
use super::program::Program;
use super::{Origin, drop_manual};
use crate::base::{Context, Place, Vm};
use crate::record::Settings;
use keshi_runtime::Str;
use keshi_syntax::transcript::{Answers, Transcript, parse_noting};
use keshi_syntax::tree::Site;
use keshi_syntax::{Failure, Parsed, Source, SourceKind};
use std::rc::Rc;

/// A file that has been parsed in a trial.
pub struct Noted {
    pub file: Vec<u8>,
    pub text: Vec<u8>,
    package: String,
    answers: Answers,
}

impl Noted {
    /// Nothing in the result is shared with the trial.
    pub fn transcript(&self) -> Option<Transcript> {
        let finish = |parsed: &mut Parsed| {
            if parsed.data.is_none() {
                drop_manual(parsed);
            }
        };
        let source = Source::new(SourceKind::File, &self.file, self.text.clone());
        Transcript::new(Source { package: self.package.as_str().into(), ..source }, &self.answers, finish)
    }
}

impl VmHost<'_> {
    /// Also tells whether the tree is one that was kept.
    pub(super) fn parse(&mut self, source: Source, origin: Origin) -> (Result<Parsed, Failure>, bool) {
        if source.kind != SourceKind::File {
            return (keshi_syntax::parse(source, self), false);
        }
        let pack = self.vm.pack().filter(|_| origin.is_packed && !self.vm.options.is_thread).map(|mount| mount.pack);
        if let Some(transcript) = pack.and_then(|pack| pack.transcripts.get(&*source.file)) {
            let file = Str::from_bytes(&source.file);
            let (outcome, is_kept) = transcript.parse(source, self);
            self.vm.trace(format_args!("{} the kept tree of {file}", if is_kept { "used" } else { "could not use" }));
            return (outcome, is_kept);
        } else if self.vm.compiler.noted.is_none() || origin.path.is_none() {
            return (keshi_syntax::parse(source, self), false);
        }
        let (file, text, package) = (source.file.to_vec(), source.text.bytes.clone(), source.package.to_string());
        let (outcome, answers) = parse_noting(source, self);
        if let Some((noted, answers)) = self.vm.compiler.noted.as_mut().zip(answers) {
            noted.push(Noted { file, text, package, answers });
        }
        (outcome, false)
    }
}

impl Vm {
    /// Compiles the program in a trial, and then loads these modules, each from its package, if `goes_on` says, which is told what
    /// has been parsed. Returns that, and leaves the interpreter of no more use.
    pub fn try_loading(
        &mut self,
        program: Program,
        settings: Settings,
        modules: &[(String, String)],
        goes_on: impl Fn(&[Noted], usize) -> bool,
    ) -> Vec<Noted> {
        self.compiler.noted = Some(Vec::new());
        if self.compile_for_freezing(program, Some(settings)).is_ok() {
            self.compiler.phase = super::program::Phase::Run;
            for (index, (name, package)) in modules.iter().enumerate() {
                if goes_on(self.compiler.noted.as_deref().unwrap_or_default(), index) {
                    let site =
                        Site { file: Rc::from(&b"-"[..]), package: package.as_str().into(), pragmas: Rc::default() };
                    let place = Place { site: Rc::new(site), line: 0 };
                    drop(self.with_frame(place, None, Context::Void, |vm| vm.require_file(name.as_str().into())));
                }
            }
        }
        self.compiler.noted.take().unwrap_or_default()
    }
}
