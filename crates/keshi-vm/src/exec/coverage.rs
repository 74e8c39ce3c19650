//! Counting what runs, for `--cover`.
//!
//! Code counts by stepping scalars that are among its constants, so the JIT runs it as it does any other. A sub that
//! never runs is lowered all the same, to learn its points.

use crate::base::{Context, SourceText, Unit, Vm};
use keshi_bytecode::{Constant, Point, PointKind};
use keshi_runtime::{HashMap, Ptr, Scalar, Value};
use keshi_syntax::tree::Sub;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub struct CoveragePlan {
    /// Files under these, which are canonical, are not measured.
    pub ignored: Vec<PathBuf>,
    pub save: Box<dyn Fn(Vec<Counts>) + Send + Sync>,
}

/// One compilation of a file.
pub struct Measured {
    /// Canonical.
    pub path: PathBuf,
    /// What was in the file.
    pub contents: Vec<u8>,
    /// What the points refer to. It starts with `added` bytes that are not the file's, and lacks the first `skipped`.
    pub compiled: SourceText,
    pub added: usize,
    pub skipped: usize,
    /// With the name of each sub.
    points: Mutex<BTreeMap<Point, Option<String>>>,
}

impl Measured {
    fn points(&self) -> MutexGuard<'_, BTreeMap<Point, Option<String>>> {
        self.points.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Counts {
    pub file: Arc<Measured>,
    /// Each with the name if it is a sub, and how often it was false and true.
    pub points: Vec<(Point, Option<String>, [u64; 2])>,
}

struct Counters {
    file: Arc<Measured>,
    scalars: HashMap<(Point, bool), Ptr<Scalar>>,
}

pub(super) struct Coverage {
    plan: Arc<CoveragePlan>,
    /// By the address of the compiled text, which is the same in every thread.
    files: HashMap<usize, Counters>,
}

/// What a new thread needs in order to count for itself.
type Legacy = (Arc<CoveragePlan>, Vec<Arc<Measured>>);

impl Coverage {
    pub fn legacy(&self) -> Legacy {
        (self.plan.clone(), self.files.values().map(|counters| counters.file.clone()).collect())
    }

    pub fn inherit((plan, files): Legacy) -> Box<Coverage> {
        let mut coverage = Box::new(Coverage { plan, files: HashMap::default() });
        files.into_iter().for_each(|file| coverage.add(file));
        coverage
    }

    fn add(&mut self, file: Arc<Measured>) {
        self.files.insert(Arc::as_ptr(&file.compiled).addr(), Counters { file, scalars: HashMap::default() });
    }
}

/// The points that the sub counts in whatever context it is called, and then the same for its closures.
fn list_points(sub: &Sub, options: keshi_bytecode::Options, all: &mut BTreeMap<Point, Option<String>>) {
    let (mut common, mut closures) = (None::<BTreeSet<Point>>, Vec::new());
    for context in [Context::List, Context::Scalar, Context::Void] {
        let Ok(chunk) = keshi_bytecode::lower_with(sub, context, options) else { return };
        let points = chunk
            .constants
            .iter()
            .filter_map(|it| if let Constant::Counter(point, _) = it { Some(*point) } else { None });
        common = Some(points.filter(|point| common.as_ref().is_none_or(|common| common.contains(point))).collect());
        closures = chunk.closures;
        if chunk.ignores_context {
            break;
        }
    }
    let name = || format!("{}::{}", sub.package, sub.name.as_deref().unwrap_or("__ANON__"));
    all.extend(common.into_iter().flatten().map(|point| (point, (point.kind == PointKind::Sub).then(name))));
    closures.iter().for_each(|closure| list_points(&closure.sub, options, all));
}

impl Vm {
    pub fn start_coverage(&mut self, plan: CoveragePlan) {
        self.execution.coverage = Some(Coverage::inherit((Arc::new(plan), Vec::new())));
    }

    /// Hears of a file that is about to be compiled.
    pub(crate) fn measure_file(&mut self, path: &Path, unit: &Unit, added: usize, skipped: usize) {
        if let Some(coverage) = &mut self.execution.coverage
            && let Ok(path) = path.canonicalize()
            && !coverage.plan.ignored.iter().any(|directory| path.starts_with(directory))
            && let Ok(contents) = std::fs::read(&path)
        {
            let (compiled, points) = (unit.source.clone(), Mutex::default());
            coverage.add(Arc::new(Measured { path, contents, compiled, added, skipped, points }));
        }
    }

    pub(super) fn is_measured(&self, unit: &Unit) -> bool {
        self.execution.coverage.as_ref().is_some_and(|it| it.files.contains_key(&Arc::as_ptr(&unit.source).addr()))
    }

    fn counters(&mut self, unit: &Unit) -> Option<&mut Counters> {
        self.execution.coverage.as_mut()?.files.get_mut(&Arc::as_ptr(&unit.source).addr())
    }

    pub(crate) fn measure_sub(&mut self, sub: &Sub, unit: &Unit) {
        if let Some(file) = self.counters(unit).map(|counters| counters.file.clone()) {
            list_points(sub, self.lowering_options(unit), &mut file.points());
        }
    }

    pub(super) fn counter(&mut self, unit: &Unit, point: Point, outcome: bool) -> Value {
        let new = || Scalar::new(Value::Int(0));
        Value::Cell(
            self.counters(unit).map_or_else(new, |it| it.scalars.entry((point, outcome)).or_insert_with(new).clone()),
        )
    }

    /// Starts again from zero, as the child of a `fork` must.
    pub(crate) fn forget_counts(&mut self) {
        let files = self.execution.coverage.iter().flat_map(|coverage| coverage.files.values());
        files.flat_map(|counters| counters.scalars.values()).for_each(|scalar| scalar.set(Value::Int(0)));
    }

    /// Hands over what has been counted since the last time.
    pub fn save_counts(&mut self) {
        let Some(coverage) = self.execution.coverage.as_ref() else { return };
        let counts = coverage.files.values().map(|Counters { file, scalars }| {
            let count = |key| scalars.get(&key).map_or(0, |scalar| scalar.get().plain_number().to_int() as u64);
            let counted = |(&point, name): (&Point, &Option<String>)| {
                (point, name.clone(), [false, true].map(|it| count((point, it))))
            };
            Counts { file: file.clone(), points: file.points().iter().map(counted).collect() }
        });
        let counts: Vec<_> = counts.filter(|file| file.points.iter().any(|point| point.2 != [0, 0])).collect();
        if !counts.is_empty() {
            (coverage.plan.save)(counts);
        }
        self.forget_counts();
    }
}
