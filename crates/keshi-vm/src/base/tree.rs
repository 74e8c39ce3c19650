//! A sub's tree, which a thread builds only if it uses the sub.

use super::{from_opaque, to_opaque};
use keshi_runtime::{Holder, Packer, Unpacker, Value, Walk};
use keshi_syntax::flat;
use keshi_syntax::tree::{Kind, Site, Sub};
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

/// Invariant: it has at least one of its two forms.
pub struct LazyTree {
    tree: OnceCell<Rc<Sub>>,
    flat: OnceCell<Box<Flat>>,
}

struct Flat {
    /// Every thread has the same.
    bytes: Arc<Box<[u8]>>,
    /// This thread's globs, constants and hints.
    links: Box<[Value]>,
}

keshi_runtime::travellers! { Flat { bytes, links } }

impl From<Rc<Sub>> for LazyTree {
    fn from(sub: Rc<Sub>) -> LazyTree {
        LazyTree { tree: sub.into(), flat: OnceCell::new() }
    }
}

impl std::ops::Deref for LazyTree {
    type Target = Rc<Sub>;

    #[inline]
    fn deref(&self) -> &Rc<Sub> {
        self.tree.get_or_init(|| self.flat().rebuild())
    }
}

impl Flat {
    #[cold]
    fn rebuild(&self) -> Rc<Sub> {
        Rc::new(flat::rebuild(&self.bytes, &self.links.iter().cloned().map(to_opaque).collect::<Vec<_>>()))
    }
}

impl LazyTree {
    #[cold]
    fn flat(&self) -> &Flat {
        self.flat.get_or_init(|| {
            let (bytes, links) = self.tree.get().map(|sub| flat::flatten(sub)).unwrap_or_default();
            Box::new(Flat { bytes: Arc::new(bytes.into()), links: links.iter().map(from_opaque).collect() })
        })
    }
}

impl Holder for LazyTree {
    fn visit(&self, walk: &mut Walk) {
        self.flat.visit(walk);
        self.tree.get().inspect(|sub| visit_tree(sub, walk));
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(self.flat());
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Some(LazyTree { tree: OnceCell::new(), flat: Box::new(unpacker.take::<Flat>()?).into() })
    }
}

/// Visits the globs, constants and hints that the parser was given for a sub and for those inside it.
fn visit_tree(sub: &Rc<Sub>, walk: &mut Walk) {
    let visit_site = |site: &Rc<Site>, walk: &mut Walk| site.pragmas.hint_hash.as_ref().map(from_opaque).visit(walk);
    let mut waiting = vec![sub];
    while let Some(sub) = waiting.pop() {
        if !walk.is_first(sub) {
            continue;
        }
        visit_site(&sub.site, walk);
        sub.symbols.iter().for_each(|symbol| from_opaque(&symbol.glob).visit(walk));
        for node in &sub.nodes {
            match &node.kind {
                Kind::Constant(value) => from_opaque(value).visit(walk),
                Kind::Closure(inner) => waiting.push(inner),
                Kind::Block(statements) => statements.iter().for_each(|statement| visit_site(&statement.site, walk)),
                _ => {}
            }
        }
    }
}
