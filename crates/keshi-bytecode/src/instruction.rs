//! The one table of instructions. The interpreter's dispatch, the JIT's helpers and the disassembler come from it.
//!
//! Lists live on a stack of their own. A *mark* is a register that holds the height at which a list starts. Where an
//! instruction has `mark` and `items`, its list is whatever lies above the mark, if there is one, and then the items.

use crate::operand::*;
use crate::{Noting, Spread};
use keshi_syntax::tree::{BinaryOp, Builtin, LoopOp, Sigil};
use std::cell::Cell;

/// Read, and left as it is.
pub type In = Operand;
/// Read; a temporary is used up.
pub type Take = Operand;
/// Written.
pub type Out = Operand;
/// Read, and perhaps changed or given a cell.
pub type Mut = Operand;
/// This register and the next, both changed.
pub type Pair = Operand;
/// Each operand is a [`Take`].
pub type Items = List;
/// Each operand is passed by alias, and so may be changed.
pub type Aliases = List;
/// Each operand is an [`Out`], or none.
pub type Targets = List;
/// Each operand is only looked at, or given a mark.
pub type Slots = List;

/// Calls `$callback!` with every instruction, its handler's name, its fields and, unless that is the default, its
/// [`Spread`] of taint.
#[macro_export]
macro_rules! for_each_instruction {
    ($callback:ident) => {
        $callback! {
            /// `dst = src`.
            Copy copy { dst: Out, src: Take } Moves;
            /// Makes `dst` the same slot as `src`, cell and all.
            Bind bind { dst: Out, src: Take } Moves;
            /// Puts the cell of `variable` in `dst`. A constant gives a read-only one.
            Promote promote { dst: Out, variable: Mut } Moves;
            /// Empties `count` registers, last first.
            Clear clear { first: u32, count: u32 } Moves;
            NewContainer new_container { sigil: Sigil, dst: Out } Moves;
            /// Declares a variable that a named sub may already hold.
            Adopt adopt { sigil: Sigil, dst: Out, variable: u32 } Moves;
            /// The cell of a package scalar.
            GlobalScalar global_scalar { dst: Out, glob: In } Moves;
            /// Its value.
            GlobalValue global_value { dst: Out, glob: In } Moves;
            /// The cell, container, code or glob that `src` refers to or names.
            Deref deref { sigil: Sigil, vivify: bool, dst: Out, src: In } Moves;
            /// `\$variable`.
            Reference reference { dst: Out, variable: Mut } Moves;
            Closure closure { dst: Out, index: u32 } Moves;
            /// Makes `dst` stand for a field of an instance of a `class`.
            BindField bind_field { dst: Out, object: In, index: u32 } Moves;

            Add add { mode: Mode, dst: Out, left: Take, right: Take };
            Subtract subtract { mode: Mode, dst: Out, left: Take, right: Take };
            Multiply multiply { mode: Mode, dst: Out, left: Take, right: Take };
            Divide divide { mode: Mode, dst: Out, left: Take, right: Take };
            Modulo modulo { mode: Mode, dst: Out, left: Take, right: Take };
            /// Any other operator, and all of them under `use integer`.
            Binary binary { op: BinaryOp, mode: Mode, dst: Out, left: Take, right: Take };
            Unary unary { function: Function, dst: Out, src: Take };
            /// `++` or `--`. The old value goes to `old`, if there is one.
            Step step { delta: i8, old: Out, target: Mut } Steps;
            Concat concat { dst: Out, parts: Items };
            /// `target .= parts`.
            Append append { target: Mut, parts: Items };
            /// Empties an element that is about to be assigned the `Concat` of `parts`, if no code can run in between.
            /// The part that is a copy of its string can then grow in place.
            Vacate vacate { sigil: Sigil, container: In, key: In, parts: Slots } Moves;
            Substring substring { dst: Out, text: Take, offset: Take, length: Take };
            /// `readline` in scalar context.
            ReadLine read_line { dst: Out, handle: Take };

            Jump jump { target: Label } Moves;
            JumpIf jump_if { when: bool, value: Take, target: Label } Selects;
            JumpDefined jump_defined { when: bool, value: Take, target: Label } Selects;
            /// Jumps if a numeric comparison gives `when`.
            JumpCompare jump_compare { op: BinaryOp, when: bool, left: Take, right: Take, target: Label } Selects;
            /// The same for `eq` and `ne`.
            JumpEqual jump_equal { op: BinaryOp, when: bool, left: Take, right: Take, target: Label } Selects;
            /// The jump back to the start of a loop, which sees signals and counts towards compilation.
            Repeat repeat { target: Label } Moves;
            /// Sets up `NextInRange`.
            StartRange start_range { state: Pair, from: Take, to: Take } Selects;
            /// Sets `variable`, a register or a glob, to the next number, and jumps if there is one.
            NextInRange next_in_range { state: Pair, variable: Mut, target: Label } Moves;
            /// Aliases `variable` to the next element, and jumps if there is one. The state is an array and an index.
            NextElement next_element { private: bool, state: Pair, variable: Mut, target: Label } Moves;
            /// The same from the end of the array. The index is that of the element before.
            PreviousElement previous_element { state: Pair, variable: Mut, target: Label } Moves;
            /// Leaves a loop that is not in this sub, or whose label is computed.
            LoopControl loop_control { op: LoopOp, label: Take } Selects;
            /// Goes to a label or a sub. Registers from `live` on hold nothing that is needed.
            Goto goto { destination: Take, live: u32 } Selects;

            ArrayGet array_get { vivify: Vivify, dst: Out, array: In, index: Take } Selects;
            HashGet hash_get { vivify: Vivify, dst: Out, hash: In, key: Take } Selects;
            /// `HashGet` with a constant string as its key.
            FieldGet field_get { vivify: Vivify, dst: Out, hash: In, key: In } Selects;
            ArraySet array_set { array: In, index: Take, value: Take } Assigns;
            HashSet hash_set { hash: In, key: Take, value: Take } Assigns;
            FieldSet field_set { hash: In, key: In, value: Take } Assigns;
            /// `element op= value`. If there is a `dst` it gets the result, or the old value without `ASSIGN`.
            Update update { sigil: Sigil, op: BinaryOp, mode: Mode, dst: Out, container: In, key: Take, value: Take };
            Element element { sigil: Sigil, access: Access, dst: Out, container: In, key: Take } Selects;
            /// An element as an argument: its value if the sub in the glob `callee` only reads its arguments.
            ElementArgument element_argument { sigil: Sigil, dst: Out, container: In, key: Take, callee: In } Selects;
            /// Replaces the keys above `mark` by their elements.
            Slice slice { sigil: Sigil, access: Access, pairs: bool, container: In, mark: In } Moves;
            /// The length of an array, plus `offset`. Only `$#array` vivifies.
            ArrayLength array_length { offset: i8, dst: Out, array: In } Moves;
            /// A hash in scalar context.
            HashSize hash_size { dst: Out, hash: In } Moves;
            /// `shift` or `pop`.
            ArrayRemove array_remove { front: bool, dst: Out, array: In } Moves;
            ArrayPush array_push { array: In, mark: In, items: Items } Selects;

            Mark mark { dst: Out } Moves;
            Push push { items: Items } Moves;
            /// Pushes arguments that stand for their slots.
            PushAliases push_aliases { items: Aliases } Moves;
            /// Pushes values, or with `alias` cells, unless `callee` is as for `ElementArgument`.
            PushArray push_array { alias: bool, array: In, callee: In } Moves;
            PushHash push_hash { part: Part, alias: bool, hash: In, callee: In } Moves;
            /// Turns the aliases and cells above `mark` into values.
            Resolve resolve { mark: In } Moves;
            /// Ends a list, keeping its last value, or for a raw `dst` its last slot.
            PopLast pop_last { dst: Out, mark: In } Moves;
            /// Ends a list, keeping its length.
            PopCount pop_count { dst: Out, mark: In } Moves;
            /// Drops the values from `mark` up to the mark `keep`, or all of them.
            DropList drop_list { mark: In, keep: In } Moves;
            /// Keeps of the list at `mark` what the list at `indices` selects.
            ListSlice list_slice { alias: bool, mark: In, indices: In } Moves;
            MakeArray make_array { dst: Out, mark: In, items: Items } Assigns;
            MakeHash make_hash { dst: Out, mark: In, items: Items } Assigns;
            /// Assigns a list to scalars and containers; `count` gets its length.
            Unpack unpack { count: Out, targets: Targets, mark: In, items: Items } Assigns;
            /// `my (targets) = @array`.
            UnpackArray unpack_array { array: In, targets: Targets } Moves;
            /// Assigns the list at `mark` to the cells and containers above `targets`. With `keep` those remain.
            AssignList assign_list { keep: bool, count: Out, mark: In, targets: In } Assigns;
            /// Assigns the list at `mark` to the elements that the list at `keys` names.
            AssignSlice assign_slice { sigil: Sigil, container: In, mark: In, keys: In } Assigns;

            /// `@_` as a real array.
            Arguments arguments { dst: Out } Moves;
            /// `$_[index]`.
            Argument argument { vivify: Vivify, dst: Out, index: u32 } Moves;
            /// The same for an index that is computed, or counts from the end.
            ArgumentAt argument_at { vivify: Vivify, dst: Out, index: Take } Selects;
            /// `$_[index]`, only to be passed on as an argument.
            ArgumentAlias argument_alias { dst: Out, index: u32 } Moves;
            /// The cell of `$_[index]`.
            ArgumentCell argument_cell { dst: Out, index: u32 } Moves;
            ArgumentCount argument_count { dst: Out } Moves;
            ShiftArgument shift_argument { dst: Out } Moves;
            PushArguments push_arguments { alias: bool } Moves;
            /// `my (targets) = @_[skip .. $#_]`.
            UnpackArguments unpack_arguments { skip: u32, targets: Targets } Moves;
            /// Dies unless the count of arguments suits the sub's signature.
            CheckSignature check_signature { least: u32, most: u32, pairs_from: u32 } Moves;

            /// Calls code or the sub in a glob. A list is pushed; any other result goes to `dst`.
            Call call { context: Context, lvalue: Lvalue, dst: Out, callee: In, mark: Mut, items: Aliases } Calls;
            CallMethod call_method { context: Context, lvalue: Lvalue, dst: Out, method: In, mark: Mut, items: Aliases } Calls;
            /// `&callee;`
            CallShared call_shared { context: Context, dst: Out, callee: In } Calls;
            /// Calls a built-in function. A raw mark keeps objects, as a call's does.
            Native native { context: Context, function: Builtin, dst: Out, mark: In, items: Items } Own;
            EvalString eval_string { context: Context, dst: Out, code: Take, index: u32 } Calls;
            /// Registers from `live` on are already empty.
            Return return_value { value: Take, live: u32 } Moves;
            ReturnList return_list { mark: In, items: Items, live: u32 } Moves;

            /// Records the height of the undo log, and the last match.
            EnterScope enter_scope { dst: Out } Moves;
            LeaveScope leave_scope { saved: In } Moves;
            /// `local` on one slot of a glob, or on all of them.
            LocalGlobal local_global { sigil: Sigil, will_assign: bool, dst: Out, glob: In } Moves;
            /// Arranges to put the glob's scalar back, for a loop that will alias it.
            SaveScalar save_scalar { glob: In } Moves;
            /// The same, for a `map` or `grep` whose body may change the array in `state`.
            StartWalk start_walk { glob: In, state: In } Moves;
            /// Pushes the cell of the glob's scalar, or its value if `callee` is as for `ElementArgument`.
            PushTopic push_topic { glob: In, callee: In } Moves;
            /// Sets `$@` to the empty string.
            ClearError clear_error {} Moves;

            /// Gives the site in [`crate::Chunk::patterns`] the parts of its pattern, and then its code blocks.
            PreparePattern prepare_pattern { site: u32, mark: In, items: Items } Own;
            /// Jumps if `/o` has fixed the site's pattern.
            JumpPrepared jump_prepared { site: u32, target: Label } Moves;
            /// Without a `dst` this pushes a list, as do `MatchGlobal` and `Split`.
            Match match_pattern { dst: Out, site: u32, subject: Take } Matches;
            MatchGlobal match_global { dst: Out, site: u32, subject: Mut } Matches;
            JumpMatch jump_match { when: bool, site: u32, subject: Take, target: Label } Matches;
            JumpMatchGlobal jump_match_global { when: bool, site: u32, subject: Mut, target: Label } Matches;
            /// `$1` and its kin.
            Capture capture_group { dst: Out, group: u32 } Moves;
            /// `s///` with the site's template.
            Substitute substitute_template { dst: Out, site: u32, subject: Mut } Own;
            /// If there is no match, puts the operator's value in `state` and jumps.
            StartSubstitution start_substitution { state: Out, site: u32, subject: Mut, target: Label } Matches;
            /// Replaces the current match, and jumps if there is another.
            ContinueSubstitution continue_substitution { state: Mut, site: u32, value: Take, target: Label } Matches;
            /// Changes the subject, and puts the operator's value in `state`.
            FinishSubstitution finish_substitution { state: Mut, site: u32, subject: Mut } Own;
            QuoteRegex quote_regex { dst: Out, site: u32 } Own;
            Split split { dst: Out, site: u32, text: Take, limit: Take } Own;
            Transliterate transliterate { dst: Out, table: u32, target: Mut } Own;

            /// Looks for taint in the operands of the next instruction.
            NoteTaint note_taint { noting: Noting, operands: Slots } Moves;
            /// Marks the results of the last instruction, if that was tainted.
            SpreadTaint spread_taint { results: Slots } Moves;
            /// Starts a clean statement.
            ForgetTaint forget_taint {} Moves;
        }
    };
}

/// A field of an instruction, by what the instruction does with it.
pub enum Field<'a> {
    In(Operand),
    Take(Operand),
    Out(Operand),
    Mut(Operand),
    Pair(Operand),
    Items(List),
    Aliases(List),
    Targets(List),
    Slots(List),
    Label(Label),
    Other(&'a dyn std::fmt::Debug),
}

#[rustfmt::skip]
macro_rules! field {
    (In, $value:ident) => { Field::In(*$value) };
    (Take, $value:ident) => { Field::Take(*$value) };
    (Out, $value:ident) => { Field::Out(*$value) };
    (Mut, $value:ident) => { Field::Mut(*$value) };
    (Pair, $value:ident) => { Field::Pair(*$value) };
    (Items, $value:ident) => { Field::Items(*$value) };
    (Aliases, $value:ident) => { Field::Aliases(*$value) };
    (Targets, $value:ident) => { Field::Targets(*$value) };
    (Slots, $value:ident) => { Field::Slots(*$value) };
    (Label, $value:ident) => { Field::Label(*$value) };
    ($other:ident, $value:ident) => { Field::Other($value) };
}

#[rustfmt::skip]
macro_rules! label {
    (Label, $value:ident) => { Some($value) };
    ($other:ident, $value:ident) => {{ let _ = $value; None }};
}

#[rustfmt::skip]
macro_rules! spread {
    () => { Spread::Computes };
    ($listed:ident) => { Spread::$listed };
}

macro_rules! define {
    ($($(#[$doc:meta])* $name:ident $handler:ident { $($field:ident: $kind:ident),* } $($spread:ident)?;)*) => {
        #[derive(Clone, Copy, Debug)]
        #[repr(u8)]
        pub enum Instruction {
            $($(#[$doc])* $name { $($field: $kind),* },)*
        }

        impl Instruction {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Instruction::$name { .. } => stringify!($name),)*
                }
            }

            #[inline]
            pub fn for_each_field(&self, mut visit: impl FnMut(Field<'_>)) {
                match self {
                    $(Instruction::$name { $($field),* } => { $(visit(field!($kind, $field));)* })*
                }
            }

            pub(crate) fn listed_spread(&self) -> Spread {
                match self {
                    $(Instruction::$name { .. } => spread!($($spread)?),)*
                }
            }

            pub(crate) fn target_mut(&mut self) -> Option<&mut Label> {
                match self {
                    $(Instruction::$name { $($field),* } => None$(.or(label!($kind, $field)))*,)*
                }
            }
        }
    };
}
for_each_instruction!(define);

impl Instruction {
    pub fn target(mut self) -> Option<Label> {
        self.target_mut().copied()
    }

    /// Whether it ends a pass of a loop, and counts those in its note.
    pub fn counts_passes(&self) -> bool {
        use Instruction::*;
        matches!(self, Repeat { .. } | NextInRange { .. } | NextElement { .. } | PreviousElement { .. })
    }

    /// Whether the next instruction can follow this one.
    pub fn falls_through(&self) -> bool {
        use Instruction::*;
        !matches!(
            self,
            Jump { .. } | Repeat { .. } | Return { .. } | ReturnList { .. } | LoopControl { .. } | Goto { .. }
        )
    }
}

/// An instruction as it is stored.
#[repr(C)]
pub struct Op {
    pub instruction: Instruction,
    /// What running it has taught: a hash entry's position, a cache's index or a loop's count.
    pub note: Cell<u32>,
}

const _: () = assert!(size_of::<Op>() == 24);
