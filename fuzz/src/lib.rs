//! Hands each input to a sub of `targets.pl`. A `die` is a proper answer; a panic, a crash or a hang is a finding.

use std::cell::RefCell;

pub fn feed(sub: &str, input: &[u8]) {
    thread_local!(static PERL: RefCell<Option<keshi::Interpreter>> = const { RefCell::new(None) });
    PERL.with_borrow_mut(|perl| {
        let perl = perl.get_or_insert_with(|| {
            let mut perl = keshi::Interpreter::new();
            perl.eval::<()>(include_str!("targets.pl")).expect("the targets compile");
            perl
        });
        drop(perl.call::<()>(sub, serde_bytes::Bytes::new(input)));
    });
}
