//! The C library's constants, with their names.

/// Those before a semicolon are the `libc` crate's. It lacks those after it, which have glibc's values.
macro_rules! table {
    ($($name:ident)* $(; $($other:ident = $value:expr,)*)?) => {
        &[$((stringify!($name), libc::$name as i64),)* $($((stringify!($other), $value as i64),)*)?]
    };
}

mod errors;
mod files;
mod network;
mod services;
mod standard;

pub use {errors::*, files::*, network::*, services::*, standard::*};

pub type Table = &'static [(&'static str, i64)];
