//! What lowering knows about one use of a pattern.

use keshi_syntax::tree::{Name, Text};

#[derive(Default)]
pub struct PatternSite {
    /// The whole pattern, if nothing has to be evaluated to get it.
    pub constant: Option<Text>,
    /// Tells this pattern from any other in the program, however often it is lowered.
    pub origin: usize,
    pub modifiers: Name,
    /// For each part, whether it is text of the program, whose code blocks are already compiled.
    pub literal_parts: Vec<bool>,
    /// For `split`, a single space is special if it comes from an expression.
    pub is_expression: bool,
    pub is_split: bool,
    /// `use bytes`
    pub in_bytes: bool,
    /// `use re 'taint'`, under taint checks.
    pub keeps_taint: bool,
    /// The replacement may look at the subject's `pos`.
    pub sets_position: bool,
    /// So may a sub that it calls, if the subject is a variable that others can reach.
    pub calls_out: bool,
    /// Under `use re 'eval'`, the entry of [`crate::Chunk::evals`] for code that the parts bring.
    pub eval_site: Option<u32>,
    /// For literal text with code, the entries of [`crate::Chunk::closures`] for its blocks. The last pattern serves
    /// again as long as they would capture the same variables.
    pub closures: std::ops::Range<usize>,
    /// A replacement that needs no evaluating. It is empty if there is none.
    pub template: Vec<TemplatePart>,
}

pub enum TemplatePart {
    Text(Text),
    Group(u32),
}
