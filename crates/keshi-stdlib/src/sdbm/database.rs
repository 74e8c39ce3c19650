//! The two files of an sdbm database.
//!
//! Pairs live in pages, chosen by the low bits of their key's hash. The directory is a binary tree of bits, each set
//! once its page has been split on the next bit of the hash. Every change is written at once.

use super::page::{self, Page};
use keshi_os::descriptor;
use keshi_os::errno::{self, EINVAL};
use keshi_runtime::io::Descriptor;
use std::io;
use std::rc::Rc;

/// The most bytes in a key and its value together.
pub const LONGEST_PAIR: usize = 1008;
const DIRECTORY_BLOCK: usize = 4096;
const MOST_SPLITS: usize = 10;

pub struct Database {
    pages: Rc<Descriptor>,
    directory: Rc<Descriptor>,
    /// The page that was last used, and its number.
    page: (Option<u64>, Page),
    /// The first block of the directory, which every search starts in, and the last other one that was used.
    blocks: [(Option<u64>, [u8; DIRECTORY_BLOCK]); 2],
}

/// Where a key belongs.
#[derive(Clone, Copy)]
struct Place {
    page: u64,
    /// How many bits of the hash chose the page.
    depth: u32,
    /// The page's bit in the directory.
    bit: u64,
}

fn hash(key: &[u8]) -> u64 {
    key.iter().fold(0u32, |hash, &byte| hash.wrapping_mul(65599).wrapping_add(byte as i8 as u32)).into()
}

/// What lies past the end of the file reads as zeros. Also says whether any of the block was there.
fn read<const SIZE: usize>(file: &Descriptor, number: u64) -> io::Result<([u8; SIZE], bool)> {
    let mut block = [0; SIZE];
    let count = descriptor::read_at(file.number(), &mut block, number * SIZE as u64)?;
    Ok((block, count > 0))
}

fn write(file: &Descriptor, number: u64, mut block: &[u8]) -> io::Result<()> {
    let end = (number + 1) * block.len() as u64;
    while !block.is_empty() {
        block = &block[descriptor::write_at(file.number(), block, end - block.len() as u64)?..];
    }
    Ok(())
}

impl Database {
    pub fn new(pages: Rc<Descriptor>, directory: Rc<Descriptor>) -> Database {
        Database { pages, directory, page: (None, Page::empty()), blocks: [(None, [0; DIRECTORY_BLOCK]); 2] }
    }

    /// `None` past the end of the file.
    pub fn read_page(&self, number: u64) -> io::Result<Option<Page>> {
        let (bytes, exists) = read::<{ page::SIZE }>(&self.pages, number)?;
        exists.then(|| Page::checked(bytes).ok_or(errno::error(EINVAL))).transpose()
    }

    fn write_page(&mut self, number: u64, page: Page) -> io::Result<()> {
        self.page.0 = None;
        write(&self.pages, number, page.bytes())?;
        self.page = (Some(number), page);
        Ok(())
    }

    /// The block of the directory that has this bit, its number, and the bit's byte in it.
    fn block_of(&mut self, bit: u64) -> io::Result<(&mut [u8; DIRECTORY_BLOCK], u64, usize)> {
        let number = bit / 8 / DIRECTORY_BLOCK as u64;
        let (known, block) = &mut self.blocks[usize::from(number != 0)];
        if *known != Some(number) {
            (*known, *block) = (Some(number), read(&self.directory, number)?.0);
        }
        Ok((block, number, (bit / 8) as usize % DIRECTORY_BLOCK))
    }

    /// Also makes the key's page the current one.
    fn locate(&mut self, key: &[u8]) -> io::Result<Place> {
        let (hash, mut depth, mut bit) = (hash(key), 0, 0);
        while depth < 32 && self.block_of(bit).map(|(block, _, at)| block[at] >> (bit % 8) & 1 != 0)? {
            (bit, depth) = (2 * bit + 1 + (hash >> depth & 1), depth + 1);
        }
        let page = hash % (1 << depth);
        if self.page.0 != Some(page) {
            self.page = (Some(page), self.read_page(page)?.unwrap_or_else(Page::empty));
        }
        Ok(Place { page, depth, bit })
    }

    /// Splits the current page. The old one loses its pairs last, so that a failure loses none.
    fn split(&mut self, place: Place) -> io::Result<()> {
        let mut halves = [Page::empty(), Page::empty()];
        for pair in self.page.1.pairs() {
            halves[(hash(pair[0]) >> place.depth & 1) as usize].add(pair);
        }
        let [low, high] = halves;
        self.write_page(place.page + (1 << place.depth), high)?;
        let (block, number, at) = self.block_of(place.bit)?;
        let mut changed = *block;
        changed[at] |= 1 << (place.bit % 8);
        write(&self.directory, number, &changed)?;
        *self.block_of(place.bit)?.0 = changed;
        self.write_page(place.page, low)
    }

    pub fn get(&mut self, key: &[u8]) -> io::Result<Option<&[u8]>> {
        self.locate(key)?;
        Ok(self.page.1.get(key))
    }

    /// False if the key is not there.
    pub fn remove(&mut self, key: &[u8]) -> io::Result<bool> {
        let place = self.locate(key)?;
        let mut page = self.page.1.clone();
        if page.remove(key) { self.write_page(place.page, page).map(|()| true) } else { Ok(false) }
    }

    pub fn insert(&mut self, key: &[u8], value: &[u8]) -> io::Result<()> {
        for splits in (0..=MOST_SPLITS).take_while(|_| key.len() + value.len() <= LONGEST_PAIR) {
            let place = self.locate(key)?;
            let mut page = self.page.1.clone();
            page.remove(key);
            if page.add([key, value]) {
                return self.write_page(place.page, page);
            } else if splits < MOST_SPLITS && place.depth < 32 {
                self.split(place)?;
            }
        }
        Err(errno::error(EINVAL))
    }
}
