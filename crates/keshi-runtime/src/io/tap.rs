//! Listening to the standard descriptors, while a program is compiled for freezing.

use std::cell::Cell;
use std::mem::ManuallyDrop;

#[derive(Default)]
pub struct Tap {
    /// What has been written, and to which descriptor.
    pub output: Vec<(i32, Vec<u8>)>,
    /// The first other thing that was done with one, and which that was.
    pub other_use: Option<(&'static str, i32)>,
    /// Nothing is really read or written.
    pub is_silent: bool,
}

thread_local!(static TAP: Cell<ManuallyDrop<Option<Box<Tap>>>> = const { Cell::new(ManuallyDrop::new(None)) });

impl Tap {
    /// Puts a tap in this thread's place for one, and returns the last.
    pub fn exchange(new: Option<Box<Tap>>) -> Option<Box<Tap>> {
        ManuallyDrop::into_inner(TAP.replace(ManuallyDrop::new(new)))
    }

    /// Returns whether what has been noted is to be left undone.
    fn note(change: impl FnOnce(&mut Tap)) -> bool {
        let Some(mut tap) = Tap::exchange(None) else { return false };
        change(&mut tap);
        let is_silent = tap.is_silent;
        Tap::exchange(Some(tap));
        is_silent
    }

    pub(super) fn takes_output(standard: i32, bytes: &[u8]) -> bool {
        Tap::note(|tap| tap.output.push((standard, bytes.into())))
    }

    pub(super) fn takes_use(standard: i32, verb: &'static str) -> bool {
        Tap::note(|tap| _ = tap.other_use.get_or_insert((verb, standard)))
    }
}
