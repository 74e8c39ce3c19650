//! A page of an sdbm file: a count and that many offsets, and then the keys and values, which fill it from the end.
//!
//! Invariant: the count is even, and the offsets never rise and stay clear of one another's place.

pub const SIZE: usize = 1024;

#[derive(Clone)]
pub struct Page([u8; SIZE]);

impl Page {
    pub fn empty() -> Page {
        Page([0; SIZE])
    }

    /// `None` if the bytes are not those of a page.
    pub fn checked(bytes: [u8; SIZE]) -> Option<Page> {
        let page = Page(bytes);
        let count = page.number(0);
        let is_ordered = || (0..count).all(|index| page.boundary(index + 1) <= page.boundary(index));
        (count < SIZE / 2 && count.is_multiple_of(2) && is_ordered() && page.boundary(count) >= 2 + 2 * count)
            .then_some(page)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn number(&self, index: usize) -> usize {
        u16::from_ne_bytes(self.0.as_chunks().0[index]).into()
    }

    fn set_number(&mut self, index: usize, number: usize) {
        self.0.as_chunks_mut().0[index] = (number as u16).to_ne_bytes();
    }

    /// Where the first `count` keys and values start.
    fn boundary(&self, count: usize) -> usize {
        if count == 0 { SIZE } else { self.number(count) }
    }

    fn item(&self, index: usize) -> &[u8] {
        &self.0[self.boundary(index + 1)..self.boundary(index)]
    }

    pub fn pairs(&self) -> impl Iterator<Item = [&[u8]; 2]> {
        (0..self.number(0) / 2).map(|pair| [self.item(2 * pair), self.item(2 * pair + 1)])
    }

    fn position(&self, key: &[u8]) -> Option<usize> {
        // The keys of a page tend to start alike, so the last byte is the quickest to tell them apart.
        let is_key = |known: &[u8]| known.len() == key.len() && known.last() == key.last() && known == key;
        (0..self.number(0)).step_by(2).find(|&index| is_key(self.item(index)))
    }

    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.position(key).map(|index| self.item(index + 1))
    }

    /// Adds a pair whose key is not there yet. False if it does not fit.
    pub fn add(&mut self, pair: [&[u8]; 2]) -> bool {
        let count = self.number(0);
        if 2 * (count + 3) + pair[0].len() + pair[1].len() > self.boundary(count) {
            return false;
        }
        for (index, item) in (count..).zip(pair) {
            let end = self.boundary(index);
            self.0[end - item.len()..end].copy_from_slice(item);
            self.set_number(index + 1, end - item.len());
        }
        self.set_number(0, count + 2);
        true
    }

    /// False if the key is not there.
    pub fn remove(&mut self, key: &[u8]) -> bool {
        let Some(index) = self.position(key) else { return false };
        let count = self.number(0);
        let (start, end) = (self.boundary(count), self.boundary(index + 2));
        let length = self.boundary(index) - end;
        self.0.copy_within(start..end, start + length);
        self.0[start..start + length].fill(0);
        (index + 1..count - 1).for_each(|later| self.set_number(later, self.number(later + 2) + length));
        self.set_number(0, count - 2);
        true
    }
}
