//! The steps of a build: the images, the traces, the pack, and the executable.

use crate::apart::{self, Kind, Report};
use crate::images::{self, Image, Start};
use crate::packing::{self, Plan};
use crate::{Frozen, Library, Recipe, Request, arena, executable, summary};
use keshi_vm::{Noted, Settings};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

const MOST_IMAGES: usize = 6;
/// How much source is kept as trees, which are about ten times as large: of what a trace has loaded, and of the rest.
const MOST_TRACED_BYTES: usize = 8 << 20;
const MOST_GUESSED_BYTES: usize = 1 << 20;

pub enum Failure {
    Message(String),
    /// The program has said why itself.
    Status(i32),
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Failure {
        Failure::Message(format!("Can't build the program: {error}"))
    }
}

struct Build<'a> {
    recipe: &'a dyn Recipe,
    settings: Settings,
    images: Vec<Image>,
    /// The compile phase of each image, or of the one that there cannot be.
    compilations: Vec<Report>,
}

/// A path that starts with `./` and leads to the same file.
fn spelled_from_here(path: &Path) -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let (ups, rest) =
        here.ancestors().enumerate().find_map(|(ups, above)| Some((ups, path.strip_prefix(above).ok()?)))?;
    Some(Path::new(".").join("../".repeat(ups)).join(rest))
}

impl Build<'_> {
    fn size(&self) -> usize {
        self.images.iter().map(|image| image.bytes.len()).sum()
    }

    fn trial(&self) -> Settings {
        Settings { is_trial: true, ..self.settings }
    }

    /// Adds an image for a start, unless its compile phase takes a path that another has taken.
    fn try_start(&mut self, start: &Start, is_guess: bool) -> Result<bool, Failure> {
        let (report, image) = images::build(self.recipe, start, Some(self.trial()), self.size())?;
        let is_new = |image: &Image| self.images.iter().all(|known| known.fingerprint != image.fingerprint);
        let image = image.filter(|image| is_new(image) && !(is_guess && image.pins_arguments));
        let is_added = image.is_some() && self.images.len() < MOST_IMAGES;
        self.images.extend(image.filter(|_| is_added));
        self.compilations.push(report);
        Ok(is_added)
    }

    /// Programs test whether they have arguments, and whether `$0` is absolute, so each usual answer gets an image.
    fn add_variants(&mut self, first: &Start, traces: &[Vec<Vec<u8>>]) -> Result<(), Failure> {
        let Some(&Image { tests_name, tests_arguments, .. }) = self.images.first() else { return Ok(()) };
        let mut names = vec![first.name.clone()];
        if let Some(name) = first.name.as_ref().filter(|_| tests_name)
            && let Some(name) = spelled_from_here(Path::new(std::ffi::OsStr::from_bytes(name)))
            && let name = Some(name.into_os_string().into_vec())
            && self.try_start(&Start { name: name.clone(), ..first.clone() }, false)?
        {
            names.push(name);
        }
        let guesses = [vec![b"argument".to_vec()], Vec::new()];
        let lists = guesses.iter().map(|list| (list, true)).chain(traces.iter().map(|list| (list, false)));
        for (arguments, is_guess) in lists.filter(|(list, _)| tests_arguments && **list != first.arguments) {
            for name in &names {
                self.try_start(&Start { name: name.clone(), arguments: arguments.clone() }, is_guess)?;
            }
        }
        Ok(())
    }

    /// The files that a run is likely to parse, as a trial has parsed them.
    fn try_modules(&self, start: &Start, plan: &Plan) -> Vec<Noted> {
        let Ok((mut vm, program)) = start.interpreter(self.recipe, true) else { return Vec::new() };
        vm.options.journal = None;
        let is_wanted = |noted: &Noted| {
            let is_loaded = |record: &apart::Record| record.fields[0] == noted.file;
            plan.has_text(&noted.file, &noted.text)
                && (self.images.is_empty() || !self.compilations[0].all(Kind::Loaded).any(is_loaded))
        };
        let size =
            |noted: &[Noted]| noted.iter().filter(|noted| is_wanted(noted)).map(|it| it.text.len()).sum::<usize>();
        let goes_on = |noted: &[Noted], index| {
            size(noted) < if index < plan.traced_count { MOST_TRACED_BYTES } else { MOST_GUESSED_BYTES }
        };
        let mut noted = vm.on_large_stack(|vm| vm.try_loading(program, self.trial(), &plan.likely, goes_on));
        std::mem::forget(vm);
        noted.retain(is_wanted);
        noted
    }

    /// Builds the [`Frozen`]. The record's last fields are how many trees it keeps, and their size.
    fn root(&self, start: Option<&Start>, plan: &Plan, request: &Request) -> Result<Option<apart::Record>, Failure> {
        let mut report = apart::run(|| {
            let noted = start.map(|start| self.try_modules(start, plan)).unwrap_or_default();
            arena::open(self.size());
            let mut pack = plan.pack(self.recipe);
            let before = arena::size();
            pack.transcripts.extend(noted.iter().filter_map(|noted| Some((noted.file.clone(), noted.transcript()?))));
            let trees = [pack.transcripts.len(), arena::size() - before].map(usize::to_ne_bytes);
            let images = self.images.iter().map(|image| image.address).collect::<Vec<_>>().into();
            let (is_baked, needs_avx2) = (request.bakes, crate::has_avx2());
            let root =
                Box::into_raw(Box::new(Frozen { recipe: self.recipe.copy(), pack, images, is_baked, needs_avx2 }));
            // SAFETY: the arena was opened at this offset, and nothing in it is used again.
            let bytes = unsafe { arena::close(self.size()) };
            apart::write(Kind::Built, &[bytes, &root.expose_provenance().to_ne_bytes(), &trees[0], &trees[1]]);
            0
        })?;
        Ok(report.take(Kind::Built))
    }
}

fn trace(recipe: &dyn Recipe, start: &Start) -> std::io::Result<Report> {
    apart::run(|| {
        start.interpreter(recipe, false).map_or_else(|status| status, |(vm, program)| recipe.run(vm, program))
    })
}

/// Compiles the program, writes the executable, and returns what the user should know of it.
pub fn freeze(
    recipe: &dyn Recipe,
    arguments: Vec<Vec<u8>>,
    request: &Request,
    library: &Library,
) -> Result<String, Failure> {
    let split = |line: &Vec<u8>| {
        let problem = || format!("Can't split the arguments of --trace {}", String::from_utf8_lossy(line));
        shlex::bytes::split(line).ok_or_else(|| Failure::Message(problem()))
    };
    let lists = request.traces.iter().map(split).collect::<Result<Vec<_>, _>>()?;
    let program = recipe.program();
    let source = program.path.as_deref().and_then(|path| std::path::absolute(path).ok());
    let name = source.map_or_else(|| program.name.clone(), |path| path.into_os_string().into_vec());
    let first = Start { name: (!request.bakes).then_some(name), arguments };
    let settings = Settings { salt: RandomState::new().hash_one(0), is_trial: false, contact: library.contact };

    let (report, image) = images::build(recipe, &first, (!request.bakes).then_some(settings), 0)?;
    match (&image, report.all(Kind::Obstacle).next()) {
        (None, Some(obstacle)) if request.bakes => {
            return Err(Failure::Message(format!("Can't bake the program, because {}", obstacle.text(0))));
        }
        (None, None) if report.status == 0 => {
            return Err(Failure::Message(
                "The program ended while it was being compiled, so there is nothing to freeze".into(),
            ));
        }
        (None, None) => return Err(Failure::Status(report.status)),
        _ => {}
    }
    let mut build = Build { recipe, settings, images: Vec::from_iter(image), compilations: vec![report] };
    build.add_variants(&first, &lists)?;
    let traces = lists.into_iter().map(|arguments| trace(recipe, &Start { arguments, ..first.clone() }));
    let traces = traces.collect::<Result<Vec<_>, _>>()?;
    let plan = packing::plan(recipe, request, library, &build.compilations, &traces).map_err(Failure::Message)?;
    let root = match build.root(Some(&first), &plan, request)? {
        Some(root) => root,
        // A module that the program may never load has ended the trial.
        None => build.root(None, &plan, request)?.ok_or(Failure::Status(2))?,
    };

    let parts: Vec<_> = build.images.iter().map(|image| &image.bytes[..]).chain([&root.fields[0][..]]).collect();
    let size = executable::write(&request.output, &parts, root.number(1));
    let size = size.map_err(|error| Failure::Message(format!("Can't write {}: {error}", request.output.display())))?;
    let sizes = summary::Sizes {
        whole: size,
        runtime: size - parts.iter().map(|part| part.len()).sum::<usize>(),
        images: (build.images.len(), build.size()),
        trees: (root.number(2), root.number(3)),
    };
    Ok(summary::write(request, &sizes, &plan, &build.compilations[0], &traces))
}
