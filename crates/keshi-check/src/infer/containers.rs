//! Arrays, hashes and the fields of objects: making them, reaching them, and their elements.

use super::heap::SiteKey;
use super::*;
use keshi_syntax::pragmas::hint;

/// The contents of a list with more bytes of source than this are not followed.
const LARGEST_TABLE: u32 = 2000;

pub(super) fn kind_of(sigil: Sigil) -> Kinds {
    [kind::SCALAR, kind::ARRAY, kind::HASH, kind::CODE, kind::GLOB][sigil as usize]
}

/// One element of a container.
pub(super) struct Slot {
    pub container: Type,
    /// Its key or index, if that is a literal.
    pub key: Option<String>,
    pub is_hash: bool,
}

/// What becomes of an undef on the way to a container.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfUndefined {
    Leave,
    Vivify,
}

/// Why an element gets a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Storing {
    Assignment,
    Vivification,
}

impl Inference<'_> {
    pub(super) fn container_variable(&mut self, variable: VariableIndex) -> Type {
        let declared = self.frame.sub.variable(variable);
        let site = self.known.heap.site(SiteKey::Variable(self.identity(declared)));
        let value = Type { kinds: kind_of(declared.sigil), site: Some(site), ..Type::default() };
        if self.is_in_skipped_code(declared) {
            self.known.heap.escape(&value);
        }
        if declared.origin != Origin::My {
            self.known.heap.share(&value);
        }
        value
    }

    /// A reference to the array or hash that a node names.
    pub(super) fn container(&mut self, node: NodeId, if_undefined: IfUndefined) -> Type {
        match *self.at(self.unwrapped(node)) {
            Kind::Lexical(variable) | Kind::Declare(variable) => self.container_variable(variable),
            Kind::Deref(sigil, inner) => self.dereference(sigil, inner, node, if_undefined),
            Kind::Local(inner) => {
                self.forget(inner);
                Type::unknown()
            }
            Kind::Global(..) => Type::unknown(),
            _ => {
                self.discard(node);
                Type::unknown()
            }
        }
    }

    /// Checks that `inner` is the right kind of reference, and gives it.
    pub(super) fn dereference(&mut self, sigil: Sigil, inner: NodeId, user: NodeId, if_undefined: IfUndefined) -> Type {
        let creates = if_undefined == IfUndefined::Vivify;
        let (wanted, inner) = (kind_of(sigil), self.unwrapped(inner));
        let is_on_the_way = self.frame.on_the_way.take() == Some(inner);
        if is_on_the_way {
            self.start_reading(inner);
        }
        let slot = self.deeper(|this| this.slot(inner));
        slot.iter().filter(|_| is_on_the_way).for_each(|slot| self.check_key(slot, inner, true));
        let value = match &slot {
            Some(slot) if creates && self.is_vacant(slot) => self.made(kind::UNDEF, inner),
            Some(slot) => self.element(slot, if_undefined),
            None => self.scalar(inner),
        };
        if sigil == Sigil::Glob {
            self.known.heap.escape(&value);
            return Type::unknown();
        }
        let is_strict = self.frame.site.pragmas.has(hint::STRICT_REFS);
        self.require(&value, Need::Reference(wanted, is_strict), inner, user);
        let is_filled = value.may_be(kind::UNDEF) && sigil != Sigil::Code;
        let is_vague = value.may_be(kind::GLOB);
        let has_contents = is_filled && !is_vague && slot.is_some() && sigil != Sigil::Scalar;
        let site = has_contents.then(|| self.known.heap.site(SiteKey::Node(self.key(inner))));
        let created =
            Type { site, blessed: if is_vague { Blessed::Maybe } else { Blessed::No }, ..self.made(wanted, user) };
        let result = if is_filled && !is_vague {
            self.join(Type { kinds: value.kinds & !kind::UNDEFINED, ..value.clone() }, created.clone())
        } else {
            value.clone()
        };
        match (self.at(inner), slot) {
            (_, Some(slot)) if is_filled => self.store(&slot, created, Storing::Vivification),
            (&Kind::Lexical(variable), _) if is_filled && !is_vague => {
                // Only reading does not fill it in, but then the program has died or has learnt nothing.
                let after = if creates || is_strict { result.clone() } else { Type::unknown() };
                self.write(variable, after);
            }
            // Whatever it was, it has now been seen to work as this kind.
            (&Kind::Lexical(variable), _)
                if is_vague && is_strict && value.class.is_none() && sigil != Sigil::Scalar =>
            {
                self.refine(variable, Type { parameter: value.parameter, blessed: value.blessed, ..created });
            }
            _ => {}
        }
        result
    }

    /// Follows the container and the subscript of an element.
    pub(super) fn slot(&mut self, node: NodeId) -> Option<Slot> {
        let (container, subscript, is_hash) = match *self.at(node) {
            Kind::ArrayElement { array, .. } if self.is_global(array, Sigil::Array, "main::_") => return None,
            Kind::ArrayElement { array, index } => (array, index, false),
            Kind::HashElement { hash, key } => (hash, key, true),
            _ => return None,
        };
        let container = match *self.at(container) {
            Kind::Deref(sigil, inner) => self.dereference(sigil, inner, node, IfUndefined::Vivify),
            _ => self.container(container, IfUndefined::Vivify),
        };
        self.observe(subscript, Seen::Container, &container);
        let value = self.scalar(subscript);
        let key = crate::facts::string(self.frame.sub, subscript)
            .filter(|_| value.kinds != kind::ANY || is_hash && self.is_brace_word(subscript));
        // Keys that are built from parts keep different kinds of entry apart.
        if let (Some(site), Kind::Interpolation(_) | Kind::Binary(..), true) =
            (container.site, self.at(subscript), is_hash)
        {
            self.known.heap.set_flag(site, |contents| &mut contents.is_mixed);
        }
        if !is_hash {
            self.require_number(&value, subscript, subscript);
        }
        Some(Slot { container, key: key.filter(|key| is_hash || key.parse::<usize>().is_ok()), is_hash })
    }

    fn is_brace_word(&self, node: NodeId) -> bool {
        self.file.text[..self.frame.sub.node(node).span.start as usize].trim_ascii_end().ends_with(b"{")
    }

    /// Whether nothing is ever stored that could be this element of a hash.
    pub(super) fn is_vacant(&self, slot: &Slot) -> bool {
        let contents = self.known.heap.followed(&slot.container).map(|site| self.known.heap.contents(site));
        contents.is_some_and(|it| {
            let has_entry = slot.key.as_ref().map_or(!it.entries.is_empty(), |key| it.entries.contains_key(key));
            slot.is_hash && !slot.container.may_be(kind::GLOB) && !it.is_partial && it.rest.kinds == 0 && !has_entry
        })
    }

    /// An element's value. One that may be missing is undef if it is about to be filled in, and otherwise nothing.
    pub(super) fn element(&mut self, slot: &Slot, if_undefined: IfUndefined) -> Type {
        let Some(site) = self.known.heap.followed(&slot.container) else { return self.field(slot) };
        let (contents, is_unconditional) = (self.known.heap.contents(site), self.frame.is_unconditional());
        if is_unconditional && slot.key.is_some() && self.is_vacant(slot) {
            return Type { kinds: kind::UNDEF, origin: slot.container.origin.clone(), ..Type::default() };
        }
        // Code that depends on no test means the same elements as the code that stores them.
        let is_uniform = !contents.is_mixed
            && if slot.key.is_some() && slot.is_hash { contents.rest.kinds == 0 } else { contents.entries.is_empty() };
        let missing = if if_undefined == IfUndefined::Vivify && !(is_unconditional && is_uniform) {
            kind::UNDEF
        } else {
            kind::NOTHING
        };
        let value = match slot
            .key
            .as_ref()
            .filter(|_| !contents.is_shuffled)
            .map(|key| contents.entries.get(key).cloned())
        {
            Some(Some((value, is_initial))) if is_initial || !contents.is_partial => {
                let value = self.join(value, self.known.heap.contents(site).rest.clone());
                Type { kinds: value.kinds | if is_initial { 0 } else { missing }, ..value }
            }
            Some(_) if slot.is_hash => {
                let others = [
                    contents.rest.clone(),
                    slot.key.as_ref().and_then(|key| Some(contents.entries.get(key)?.0.clone())).unwrap_or_default(),
                ];
                others.iter().for_each(|value| self.known.heap.escape(value));
                return Type::unknown();
            }
            _ => {
                let value = self.known.heap.any_element(&slot.container);
                // Filling in an array of rows would make more of the same.
                Type {
                    kinds: if value.kinds == 0 {
                        0
                    } else {
                        value.kinds | if slot.is_hash || !value.is(kind::REFERENCE) { missing } else { kind::NOTHING }
                    },
                    ..value
                }
            }
        };
        // A test that is not followed may have ruled out a placeholder.
        if value.kinds == 0 || !value.may_be(kind::REFERENCE) && !is_unconditional { Type::unknown() } else { value }
    }

    /// A field that the constructor sets, unless something may store another kind there.
    fn field(&mut self, slot: &Slot) -> Type {
        let (Some(class), Some(key), true) = (&slot.container.class, &slot.key, slot.is_hash) else {
            return Type::unknown();
        };
        let (classes, is_complete) = self.program.ancestry(&class.name);
        let shapes: Vec<&Shape> = classes.iter().flat_map(|class| self.shapes_of(class)).collect();
        let values: Vec<Type> = shapes.iter().filter_map(|shape| shape.fields.get(key)).cloned().collect();
        if !is_complete || values.is_empty() || shapes.iter().any(|shape| shape.is_open) {
            return Type::unknown();
        }
        let stored = self.known.stored.get(key).cloned().unwrap_or_default();
        let mut value = values.into_iter().fold(stored, |all, value| self.join(all, value));
        value.class.iter_mut().for_each(|class| class.binding = Binding::Derived);
        // Outside a script, a plain value may be a placeholder for what some other code stores.
        let is_settled = self.program.own.is_script
            && self.frame.is_unconditional()
            && classes.iter().all(|class| self.program.is_own(class));
        if value.is(kind::REFERENCE) || is_settled && value.is(kind::PLAIN) { value } else { Type::unknown() }
    }

    /// A value as it is kept where its contents are not followed.
    fn loosened(&mut self, value: Type) -> Type {
        let blessed = value.blessed;
        self.known.heap.escape(&value);
        Type { blessed, site: None, code: None, ..value }
    }

    pub(super) fn set_field(&mut self, class: &str, key: &str, value: Type) {
        let value = self.loosened(value);
        let old = self.known.shapes.get(class).and_then(|shape| shape.fields.get(key)).cloned().unwrap_or_default();
        let value = self.known.heap.widen(old, value);
        self.known.shapes.entry(class.into()).or_default().fields.insert(key.into(), value);
    }

    /// Notes that anything may be stored in any field, if this is an object.
    pub(super) fn open_fields(&mut self, container: &Type) {
        let class = container.class.as_ref().map(|class| class.name.to_string());
        if let Some(class) = class.or_else(|| container.parameter.map(|_| self.frame.site.package.to_string())) {
            let was_open = std::mem::replace(&mut self.known.shapes.entry(class).or_default().is_open, true);
            self.learn(!was_open);
        }
    }

    pub(super) fn store(&mut self, slot: &Slot, value: Type, storing: Storing) {
        if let Some(site) = slot.container.site {
            self.known.heap.store(site, slot.key.as_deref(), value.clone(), Since::Later);
        }
        if self.known.heap.followed(&slot.container).is_some() {
            return;
        }
        let (value, is_assignment) = (self.loosened(value), storing == Storing::Assignment);
        match (&slot.key, &slot.container.class) {
            _ if !slot.is_hash => {}
            (Some(key), Some(class)) if is_assignment && self.frame.blesses && self.frame.is_certain() => {
                self.set_field(&class.name, key, value)
            }
            // What fills in a field says nothing against a constructor that always sets it.
            (Some(_), _) if !is_assignment => {}
            (Some(key), _) => {
                let all = self.known.heap.widen(self.known.stored.get(key).cloned().unwrap_or_default(), value);
                self.known.stored.insert(key.clone(), all);
            }
            (None, _) if is_assignment => self.open_fields(&slot.container),
            (None, _) => {}
        }
    }

    /// `[...]` or `{...}`.
    pub(super) fn construct(&mut self, sigil: Sigil, node: NodeId, items: &[NodeId]) -> Type {
        let site = self.known.heap.site(SiteKey::Node(self.key(node)));
        let value = Type { site: Some(site), ..self.made(kind_of(sigil), node) };
        self.fill(&value, sigil, items, Since::Start);
        value
    }

    /// Follows only what is not literal in a table.
    fn skim(&mut self, mut waiting: Vec<NodeId>) {
        waiting.reverse();
        while let Some(node) = waiting.pop() {
            match self.at(node) {
                Kind::String(_) | Kind::Integer(_) | Kind::Float(_) => {}
                Kind::List(items) | Kind::AnonymousArray(items) | Kind::AnonymousHash(items) => {
                    waiting.extend(items.iter().rev())
                }
                _ => self.discard(node),
            }
        }
    }

    /// Stores a list in a container, as its first contents or as later ones.
    pub(super) fn fill(&mut self, container: &Type, sigil: Sigil, items: &[NodeId], since: Since) {
        let (is_hash, is_initial) = (sigil == Sigil::Hash, since == Since::Start);
        let items = crate::facts::flattened(self.frame.sub, items);
        if let (Some(&first), Some(&last)) = (items.first(), items.last())
            && items.len() > 1
            && self.frame.sub.node(last).span.end.saturating_sub(self.frame.sub.node(first).span.start) > LARGEST_TABLE
        {
            self.known.heap.escape(container);
            return self.skim(items);
        }
        let lists: Vec<List> = items.iter().map(|&item| self.list(item)).collect();
        if let (true, [List { items: only, rest: None }]) = (is_hash, &lists[..])
            && let [only] = &only[..]
            && only.is(kind::REFERENCE)
            && !only.may_be(kind::NOTHING)
        {
            let message = format!(
                "{} is {}, where a hash needs pairs of keys and values",
                self.subject_of(items[0]),
                only.describe()
            );
            let mut finding = Finding::new(crate::report::code::REFERENCE_IN_HASH, self.place(items[0]), message);
            finding.related.extend(
                only.origin
                    .clone()
                    .filter(|it| it.span != finding.place.span)
                    .map(|it| (it, "the reference is made here".into())),
            );
            self.report(finding);
        }
        let Some(site) = container.site else { return lists.iter().for_each(|list| self.escape_all(list)) };
        if !is_hash {
            let list = self.concatenated(lists);
            let is_placed = is_initial && list.rest.is_none();
            if !is_placed {
                self.known.heap.set_flag(site, |contents| &mut contents.is_shuffled);
            }
            for (position, value) in list.items.into_iter().chain(list.rest).enumerate() {
                self.known.heap.store(site, is_placed.then(|| position.to_string()).as_deref(), value, Since::Start);
            }
            return;
        }
        // A list of unknown length may replace the pairs before it, but is taken to be pairs itself.
        let (mut pairs, mut waiting) = (Vec::new(), items.iter().zip(lists).peekable());
        while let Some((&item, list)) = waiting.next() {
            let key = crate::facts::string(self.frame.sub, item);
            match key
                .and_then(|key| Some((key, waiting.next_if(|next| next.1.items.len() == 1 && next.1.rest.is_none())?)))
            {
                Some((key, (_, mut value))) => pairs.push((key, value.items.remove(0))),
                None => {
                    self.escape_all(&list);
                    if list.rest.is_none() && list.items.len() % 2 == 1
                        || crate::facts::string(self.frame.sub, item).is_some()
                    {
                        waiting.next().inspect(|(_, value)| self.escape_all(value));
                    }
                    self.known.heap.set_flag(site, |contents| &mut contents.is_partial);
                    for (_, value) in &mut pairs {
                        *value = self.join(value.clone(), Type::unknown());
                    }
                    if !is_initial {
                        self.known.heap.escape(container);
                    }
                }
            }
        }
        pairs.into_iter().for_each(|(key, value)| self.known.heap.store(site, Some(&key), value, since));
    }
}
