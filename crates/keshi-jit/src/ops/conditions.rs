//! Truth and definedness.

use crate::prelude::*;

const FALSE: Types = Types::UNDEF.or(Types::of(tag::FALSE));
const TRUE: Types = Types::of(tag::TRUE);

impl Translator<'_> {
    /// An operand that lasts until a `Clear` if it is a reference may as well always do so, unless it is a cell.
    fn tested(&self, operand: Operand) -> Option<Operand> {
        match operand.keeps_reference() {
            true => (!self.seen(operand).has(Seen::CELL)).then_some(operand.cooked().shared()),
            false => Some(operand),
        }
    }

    pub fn definedness(&mut self, outlet: Outlet, operand: Operand) -> Option<()> {
        let operand = self.tested(operand)?;
        self.expected_within(operand, Types::PLAIN, Types::PLAIN)?;
        let value = self.read(operand, Types::PLAIN);
        match value.tag() {
            Some(tag) if value.types.meets(Types::UNDEF) && value.types != Types::UNDEF => {
                self.decide(outlet, &[operand], |this, test| {
                    this.asm.compare_number(W32, tag, tag::UNDEF as i32);
                    test.end(&mut this.asm, NotEqual);
                })
            }
            _ => self.settle_on(outlet, &[operand], value.types != Types::UNDEF),
        }
        Some(())
    }

    /// Guards that an object is an ordinary reference.
    pub fn require_no_overloading(&mut self, object: Gpr, seen: Seen) {
        self.asm.load(RAX, object.at(Header::CLASS_OFFSET));
        self.asm.test(RAX);
        if !seen.has(Seen::BLESSED) {
            return self.fail_if(NotEqual);
        }
        self.unless(Equal, |this| {
            let generation = this.generation(R11);
            this.asm.load(R11, generation);
            this.asm.compare(R11, RAX.at(keshi_runtime::Package::overloading_offset()));
            this.fail_if(NotEqual);
        });
    }

    pub fn truth(&mut self, outlet: Outlet, operand: Operand) -> Option<()> {
        let (operand, seen) = (self.tested(operand)?, self.seen(operand));
        let classes = [FALSE, TRUE, Types::INT, Types::TEXT, Types::REFERENCE, Types::FLOAT];
        let handled = classes.into_iter().reduce(Types::or)?;
        let expected = self.expected_within(operand, handled, handled).filter(|_| !seen.has(Seen::OVERLOADED))?;
        // One that has been of several kinds is likely to be of more.
        let cheap = if expected.only().is_some() && !expected.meets(FALSE | TRUE) {
            Types::NONE
        } else {
            FALSE | TRUE | Types::INT
        };
        let allowed = classes.into_iter().filter(|class| class.meets(expected)).fold(cheap, Types::or);
        let mut value = self.read(operand, allowed);
        match value.form {
            _ if value.types.is_within(FALSE) || value.types == TRUE => {
                self.settle_on(outlet, &[operand], value.types == TRUE);
                return Some(());
            }
            Form::Constant(number) if value.types == Types::INT => {
                self.settle_on(outlet, &[operand], number != 0);
                return Some(());
            }
            Form::Mixed(xmm, _) => value = Val::new(Types::FLOAT, Form::Xmm(xmm)),
            _ if value.types.only().is_some() => value = self.detach(value),
            _ => {}
        }
        self.decide(outlet, &[operand], |this, test| {
            let mut left = value.types;
            for class in classes.into_iter().filter(|class| class.meets(value.types)) {
                let (other, rest) = (this.asm.label(), left - class);
                let holds = value.tag().filter(|_| !rest.is_empty()).map(|tag| this.test_tag(tag, left, class));
                match (class, holds) {
                    (FALSE | TRUE, Some(holds)) if rest.is_within(TRUE) => test.end(&mut this.asm, !holds),
                    (FALSE | TRUE, Some(holds)) => this.asm.jump_if(holds, test.outcome(class == TRUE)),
                    (FALSE | TRUE, None) => {}
                    (_, None) => this.test_payload(value, class, seen, test),
                    (_, Some(holds)) => {
                        this.asm.jump_if(!holds, other);
                        this.test_payload(value, class, seen, test);
                        test.leave(&mut this.asm);
                    }
                }
                this.asm.bind(other);
                left = rest;
            }
        });
        Some(())
    }

    fn test_payload(&mut self, value: Val, class: Types, seen: Seen, test: Test) {
        let payload = match value.form {
            Form::Gpr(gpr) => gpr,
            _ => {
                self.load_words(Val { types: Types::of(class.0.ilog2().into()), ..value }, RAX, RCX);
                RCX
            }
        };
        match class {
            Types::REFERENCE => {
                self.require_no_overloading(payload, seen);
                return self.asm.jump(test.yes);
            }
            Types::TEXT => {
                self.asm.compare_number(W32, payload.at(Str::LENGTH_OFFSET), 1);
                self.asm.jump_if(Above, test.yes);
                self.asm.jump_if(Below, test.no);
                let first = self.text_start(payload);
                self.asm.compare_number(W8, first, b'0'.into());
            }
            // Without its sign.
            Types::FLOAT => self.asm.compute(Arithmetic::Add, payload, payload),
            _ => self.asm.test(payload),
        }
        test.end(&mut self.asm, NotEqual);
    }
}
