//! The thread on which Cranelift works while the interpreter carries on.
//!
//! It is given only Cranelift's own form of a function, so it shares nothing with the program.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{Builder, JoinHandle};

pub type Task = Box<dyn FnOnce() + Send>;

/// Dropping it waits for the tasks that it has.
pub struct Worker(Option<(Sender<Task>, JoinHandle<()>)>);

impl Worker {
    /// `None` if there is no second processor, or no thread to be had.
    pub fn start() -> Option<Worker> {
        // The C library reserves 128 MB for the heap of each thread.
        std::thread::available_parallelism().ok().filter(|count| count.get() > 1 && !keshi_os::memory::is_limited())?;
        let (sender, tasks) = channel::<Task>();
        let spawn = || Builder::new().name("keshi-jit".into()).spawn(|| work(tasks));
        // Signals must reach the program's own thread.
        Some(Worker(Some((sender, keshi_os::signal::with_all_blocked(spawn).ok()?))))
    }

    pub fn add(&self, task: Task) {
        if let Some((sender, _)) = &self.0 {
            // If the thread has gone, the code just stays interpreted.
            drop(sender.send(task));
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            drop(thread.join());
        }
    }
}

fn work(tasks: Receiver<Task>) {
    while let Ok(first) = tasks.recv() {
        std::iter::once(first).chain(tasks.try_iter()).for_each(|task| task());
        // The C library would keep Cranelift's megabytes for this thread alone.
        keshi_os::memory::release_free_memory();
    }
}
