//! Four interpreters on four threads, and one that is stopped from outside: `cargo run --example threads`.

use keshi::{Error, Interpreter};
use std::thread;
use std::time::Duration;

const PRIMES: &str = "sub primes { scalar grep { my $n = $_; !grep { $n % $_ == 0 } 2 .. sqrt $n } 2 .. $_[0] }";

fn count_primes(limit: u32) -> Result<u32, Error> {
    let mut perl = Interpreter::new();
    perl.eval::<()>(PRIMES)?;
    perl.call("primes", limit)
}

fn main() -> Result<(), Error> {
    for (limit, worker) in [100, 1_000, 10_000, 50_000].map(|limit| (limit, thread::spawn(move || count_primes(limit))))
    {
        println!("{} primes up to {limit}", worker.join().expect("a worker panicked")?);
    }

    let mut perl = Interpreter::new();
    let interrupter = perl.interrupter();
    thread::spawn(move || {
        thread::sleep(Duration::from_millis(50));
        interrupter.interrupt();
    });
    println!("{:?}", perl.eval::<()>("1 while 1"));
    Ok(())
}
