//! Samples of the call stack, for the profiler.
//!
//! A clock thread counts ticks and asks for the interpreter's attention. The next poll, which is at the end of a loop's
//! pass, a call or most statements, gives the ticks so far to the frames as they stand.

use crate::base::Vm;
use keshi_runtime::{HashMap, Str, World};
use keshi_syntax::tree::SubKind;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// Of a deeper stack, only the innermost frames are kept.
const MOST_FRAMES: usize = 200;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct StackEntry {
    pub name: Arc<str>,
    pub file: Arc<[u8]>,
    pub line: u32,
}

#[derive(Default)]
struct Clock {
    ticks: AtomicU64,
    is_stopped: AtomicBool,
}

#[derive(Default)]
pub struct Samples {
    /// The ticks of each stack, innermost frame first.
    pub stacks: HashMap<Vec<StackEntry>, u64>,
    /// Each is kept with the strings whose addresses are its key.
    names: HashMap<[usize; 2], (Arc<str>, [Str; 2])>,
    clock: Arc<Clock>,
    pub(super) plan: Plan,
}

type CountedStack = (Vec<StackEntry>, u64);

/// What the samplers of a program's threads have in common.
#[derive(Clone, Default)]
pub(super) struct Plan {
    interval: Duration,
    /// The stacks of the threads that have ended.
    handed_in: Arc<Mutex<Vec<CountedStack>>>,
}

impl Vm {
    pub fn start_sampling(&mut self, interval: Duration) -> std::io::Result<()> {
        self.follow_plan(Plan { interval, ..Plan::default() })
    }

    pub(super) fn follow_plan(&mut self, plan: Plan) -> std::io::Result<()> {
        let interval = plan.interval;
        let samples = self.execution.samples.insert(Box::new(Samples { plan, ..Samples::default() }));
        // SAFETY: this count is never given up.
        let world: &'static World = unsafe { &*Rc::into_raw(self.world.clone()) };
        let (clock, attention) = (samples.clock.clone(), &world.attention);
        // A thread that is starting may hold the allocator's lock, which a child of `fork` would then never get.
        let started = Arc::new(std::sync::Barrier::new(2));
        let waiting = started.clone();
        let tick = move || {
            started.wait();
            while !clock.is_stopped.load(Relaxed) {
                std::thread::sleep(interval);
                clock.ticks.fetch_add(1, Relaxed);
                attention.store(true, Relaxed);
            }
        };
        // Signals must still interrupt the program's own thread.
        keshi_os::signal::with_all_blocked(|| std::thread::Builder::new().spawn(tick)).map(|_| _ = waiting.wait())
    }

    /// Those of a thread go to the first interpreter.
    pub fn stop_sampling(&mut self) -> Box<Samples> {
        let mut samples = self.execution.samples.take().unwrap_or_default();
        samples.clock.is_stopped.store(true, Relaxed);
        let handed_in = samples.plan.handed_in.clone();
        let mut handed_in = handed_in.lock().unwrap_or_else(PoisonError::into_inner);
        match self.options.is_thread {
            true => handed_in.extend(samples.stacks.drain()),
            false => handed_in.drain(..).for_each(|(stack, ticks)| *samples.stacks.entry(stack).or_default() += ticks),
        }
        samples
    }

    pub(crate) fn take_sample(&mut self) {
        let Some(mut samples) = self.execution.samples.take_if(|samples| samples.clock.ticks.load(Relaxed) != 0) else {
            return;
        };
        let entries = self.frames().filter_map(|frame| {
            let (routine, description) = (frame.routine()?, frame.code()?.description());
            let place = routine.chunk.place(frame.index());
            let name = match routine.sub.kind {
                SubKind::Unit => format!("({})", String::from_utf8_lossy(&routine.sub.site.file)).into(),
                _ if description.name.bytes() == b"__ANON__" => {
                    format!("{}::__ANON__[line {}]", description.package, routine.sub.line).into()
                }
                _ => {
                    let parts = [description.package.clone(), description.name.clone()];
                    let name = samples.names.entry(parts.each_ref().map(Str::address));
                    name.or_insert_with(|| (format!("{}::{}", parts[0], parts[1]).into(), parts)).0.clone()
                }
            };
            Some(StackEntry { name, file: place.site.file[..].into(), line: place.line })
        });
        let stack = entries.take(MOST_FRAMES).collect();
        *samples.stacks.entry(stack).or_default() += samples.clock.ticks.swap(0, Relaxed);
        self.execution.samples = Some(samples);
    }
}
