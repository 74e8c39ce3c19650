//! `AvARRAY` and `AvFILLp`: an array of pointers that stands for a Perl array until the call into C ends.
//!
//! Invariant: `seen` and `seen_fill` are what the array had when the two last agreed. The pointers have the array's own
//! counts, as in perl, so what C overwrites is forgotten and not freed. While the array keeps the flag `WALKED`, Perl
//! has not changed it.

use crate::annex::Annex;
use crate::handles::{Place, Sv};
use keshi_runtime::{Array, Value, flag};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A larger array is compared with its shadow only now and then, so that callbacks in a loop over it stay linear.
const CHECKED_AT_ONCE: usize = 128;

#[derive(Default)]
pub struct Shadow {
    /// Null once the array has been freed, or the call has ended.
    array: Cell<*const Array>,
    pub fill: Cell<isize>,
    seen_fill: Cell<isize>,
    /// Empty until C asks for more than the fill.
    items: RefCell<Vec<Cell<Option<Sv>>>>,
    seen: RefCell<Vec<Option<Sv>>>,
    is_touched: Cell<bool>,
    /// How many items the next flush may compare.
    credit: Cell<usize>,
    was_walked: Cell<bool>,
}

#[derive(Default)]
pub struct Shadows {
    all: RefCell<Vec<Rc<Shadow>>>,
    /// Those that C has asked for since they were last written back, or has yet to fill.
    touched: RefCell<Vec<Rc<Shadow>>>,
}

impl Shadows {
    #[inline]
    pub fn height(&self) -> usize {
        self.all.borrow().len()
    }

    #[inline]
    pub fn open<'a>(&self, array: &'a Array) -> &'a Shadow {
        let shadow = Annex::reach(array).shadow.get_or_init(Rc::default);
        if !shadow.is_live() {
            self.start(shadow, array);
        } else if !array.has(flag::WALKED) || array.len() as isize != shadow.seen_fill.get() + 1 {
            shadow.load(array);
        }
        if !shadow.is_touched.replace(true) {
            self.touched.borrow_mut().push(shadow.clone());
        }
        shadow
    }

    fn start(&self, shadow: &Rc<Shadow>, array: &Array) {
        shadow.was_walked.set(array.has(flag::WALKED));
        shadow.array.set(array.pointer().as_ptr().cast());
        shadow.credit.set(usize::MAX / 2);
        shadow.load(array);
        self.all.borrow_mut().push(shadow.clone());
    }

    #[inline]
    pub fn flush(&self) {
        if !self.touched.borrow().is_empty() {
            self.touched.borrow_mut().retain(|shadow| {
                shadow.is_touched.set(!shadow.write_back_if_cheap());
                shadow.is_touched.get()
            });
        }
    }

    /// Ends a call into C, which began at this height.
    #[inline]
    pub fn finish(&self, height: usize) {
        if self.height() > height {
            self.all.borrow_mut().drain(height..).for_each(|shadow| shadow.end());
        }
        self.flush();
    }
}

/// The array's shadow, if it has one.
#[inline(always)]
pub fn of(array: &Array) -> Option<&Shadow> {
    let shadow = array.has(flag::FOREIGN).then(|| Annex::of(array)?.shadow.get())??;
    shadow.is_live().then_some(shadow)
}

#[inline]
fn item_of(array: &Array, index: usize) -> Option<Sv> {
    let slot = array.slot_pointer(index)?;
    // SAFETY: the slot is the array's, and is used only if it is no hole.
    unsafe { (!matches!(*slot, Value::Hole)).then(|| Place::of(slot, false).get())? }
}

/// False if the item is a hole.
#[inline]
fn write_item(array: &Array, index: usize, item: Option<Sv>, seen: &mut Option<Sv>) -> bool {
    if std::mem::replace(seen, item) != item {
        std::mem::forget(array.replace(index, item.map_or(Value::Hole, |item| item.into_slot(false))));
    }
    item.is_some()
}

impl Shadow {
    fn array(&self) -> Option<&Array> {
        // SAFETY: an array ends its shadow before it is freed.
        unsafe { self.array.get().as_ref() }
    }

    fn load(&self, array: &Array) {
        array.set_flag(flag::WALKED);
        self.fill.set(array.len() as isize - 1);
        self.seen_fill.set(self.fill.get());
        if !self.items.borrow().is_empty() {
            self.load_items(array);
        }
    }

    fn load_items(&self, array: &Array) {
        let (mut items, mut seen) = (self.items.borrow_mut(), self.seen.borrow_mut());
        let size = items.len().max(array.capacity()).max(1);
        items.resize(size, Cell::new(None));
        seen.clear();
        seen.extend((0..size).map(|index| item_of(array, index)));
        items.iter().zip(&*seen).for_each(|(item, seen)| item.set(*seen));
    }

    /// `AvARRAY`.
    #[inline]
    pub fn items(&self, array: &Array) -> *mut Option<Sv> {
        if self.items.borrow().len() < array.capacity().max(1) {
            self.write_back();
            self.load_items(array);
        }
        self.items.borrow().as_ptr().cast_mut().cast()
    }

    /// False if more is to come.
    fn write_back_if_cheap(&self) -> bool {
        let size = self.items.borrow().len();
        self.credit.set(self.credit.get() + CHECKED_AT_ONCE);
        if self.array().is_some() && size > self.credit.get() && self.fill == self.seen_fill {
            return false;
        }
        self.credit.set(0);
        self.write_back()
    }

    /// False if there are holes, which C may be about to fill through a pointer that it has kept.
    pub fn write_back(&self) -> bool {
        let Some(array) = self.array().filter(|array| array.has(flag::WALKED)) else { return true };
        self.write_fill(array);
        let (items, mut seen) = (self.items.borrow(), self.seen.borrow_mut());
        let all = items.iter().zip(seen.iter_mut()).take(array.len()).enumerate();
        all.filter_map(|(index, (item, seen))| (!write_item(array, index, item.get(), seen)).then_some(())).count() == 0
    }

    #[inline]
    fn write_fill(&self, array: &Array) {
        let length = (self.fill.get() + 1).max(0) as usize;
        if self.seen_fill.replace(self.fill.get()) != self.fill.get() {
            for index in length..array.len() {
                std::mem::forget(array.replace(index, Value::Hole));
                self.seen.borrow_mut().get_mut(index).map(Option::take);
            }
            array.resize(length);
        }
    }

    /// Brings the array's length and one element up to date.
    pub fn write_one(&self, index: usize) {
        if let Some(array) = self.array().filter(|array| array.has(flag::WALKED)) {
            self.write_fill(array);
            if index < self.items.borrow().len().min(array.len()) {
                write_item(array, index, self.items.borrow()[index].get(), &mut self.seen.borrow_mut()[index]);
            }
        }
    }

    /// Follows a change that the API has made to the array's length and to one element.
    pub fn read_one(&self, index: usize) {
        let Some(array) = self.array().filter(|array| array.has(flag::WALKED)) else { return };
        self.fill.set(array.len() as isize - 1);
        self.seen_fill.set(self.fill.get());
        if let Some(item) = self.items.borrow().get(index) {
            item.set(item_of(array, index));
            self.seen.borrow_mut()[index] = item.get();
        }
    }

    /// Follows any change that the API has made.
    pub fn read_all(&self) {
        self.array().inspect(|array| self.load(array));
    }

    /// Whether no `map` or `grep` is going through the array too.
    pub fn is_alone(&self) -> bool {
        !self.was_walked.get()
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        !self.array.get().is_null()
    }

    /// A small one keeps its memory for the next call.
    pub fn end(&self) {
        self.write_back();
        if let Some(array) = self.array() {
            array.set_flag_to(flag::WALKED, self.was_walked.get() && array.has(flag::WALKED));
        }
        self.array.set(std::ptr::null());
        self.items.borrow_mut().clear();
        if self.seen.borrow().len() > CHECKED_AT_ONCE {
            drop((self.items.take(), self.seen.take()));
        }
    }
}
