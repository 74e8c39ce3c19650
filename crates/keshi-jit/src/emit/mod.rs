//! The machinery that the code for every instruction is made with.
//!
//! Three rules hold throughout:
//! - An instruction passes all its guards before it changes anything that a program could see.
//! - What changes the state, as taking a processor register may, is emitted only on the main path.
//! - RAX, RCX and RDX are an instruction's own between steps. Storing and counting use only RAX and R11.

mod addresses;
mod branches;
mod counts;
mod fallback;
mod flow;
mod frames;
mod guards;
mod handlers;
mod heads;
mod operands;
mod registers;
mod values;

pub use branches::{Outlet, Test};
pub use flow::Edge;
pub use handlers::Argument;
pub(crate) use handlers::function;
pub use heads::Head;
pub use operands::Target;
pub use registers::Pool;
pub use values::{Form, Val};
