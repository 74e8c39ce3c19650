//! Sections, labels and jumps.
//!
//! Jumps and calls are kept apart from the other bytes, so that each can take its shortest form at the end.

use crate::{Code, Condition};
use cranelift_assembler_x64::{CodeSink, DeferredTarget, TrapCode};

/// The prologue, the main line, and then ever rarer code.
const SECTIONS: usize = 6;
const LONGEST_LINK: usize = 13;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Label(u32);

/// A point in the code: so many plain bytes and so many links into a section.
#[derive(Clone, Copy, PartialEq, Default)]
struct Point {
    section: u32,
    bytes: u32,
    links: u32,
}

#[derive(Clone, Copy)]
enum Link {
    Jump(Option<Condition>, Label),
    CallLabel(Label),
    Call(usize),
}

#[derive(Default)]
pub(crate) struct Section {
    bytes: Vec<u8>,
    /// The displacements that are to reach an address: after how many bytes and links each is, and the address.
    references: Vec<(u32, u32, u32)>,
    /// Each comes after that many of the bytes.
    links: Vec<(u32, Link)>,
}

impl CodeSink for Section {
    fn put1(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    fn put2(&mut self, number: u16) {
        self.bytes.extend_from_slice(&number.to_le_bytes());
    }

    fn put4(&mut self, number: u32) {
        self.bytes.extend_from_slice(&number.to_le_bytes());
    }

    fn put8(&mut self, number: u64) {
        self.bytes.extend_from_slice(&number.to_le_bytes());
    }

    fn add_trap(&mut self, _: TrapCode) {}

    fn use_target(&mut self, target: DeferredTarget) {
        if let DeferredTarget::Constant(address) = target {
            self.references.push((self.bytes.len() as u32, self.links.len() as u32, address.0));
        }
    }

    fn known_offset(&self, _: u8) -> i32 {
        unreachable!("no operand has one")
    }
}

pub struct Assembler {
    sections: [Section; SECTIONS],
    current: usize,
    labels: Vec<Option<Point>>,
}

impl Default for Assembler {
    fn default() -> Assembler {
        Assembler { sections: Default::default(), current: 1, labels: Vec::new() }
    }
}

impl Assembler {
    pub(crate) fn bytes(&mut self) -> &mut Section {
        &mut self.sections[self.current]
    }

    fn here(&self) -> Point {
        let Section { bytes, links, .. } = &self.sections[self.current];
        Point { section: self.current as u32, bytes: bytes.len() as u32, links: links.len() as u32 }
    }

    fn link(&mut self, link: Link) {
        let section = &mut self.sections[self.current];
        section.links.push((section.bytes.len() as u32, link));
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    /// Puts the label here, even if it was elsewhere.
    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.here());
    }

    pub fn label_here(&mut self) -> Label {
        self.labels.push(Some(self.here()));
        Label(self.labels.len() as u32 - 1)
    }

    /// Whether nothing has been emitted since the label was bound.
    pub fn is_at(&self, label: Label) -> bool {
        self.labels[label.0 as usize] == Some(self.here())
    }

    /// Sends what follows to a section of rarer code, until [`Assembler::step_back`].
    pub fn step_aside(&mut self) {
        self.current += 1;
    }

    pub fn step_back(&mut self) {
        self.current -= 1;
    }

    /// Sends what follows to the very start, from where it runs into the main line.
    pub fn start_prologue(&mut self) {
        self.current = 0;
    }

    pub fn jump(&mut self, label: Label) {
        self.link(Link::Jump(None, label));
    }

    pub fn jump_if(&mut self, condition: Condition, label: Label) {
        self.link(Link::Jump(Some(condition), label));
    }

    pub fn call_label(&mut self, label: Label) {
        self.link(Link::CallLabel(label));
    }

    /// It may change R11 before the function starts.
    pub fn call(&mut self, function: usize) {
        self.link(Link::Call(function));
    }

    /// Maps the code, unless the system refuses. Also gives the addresses of some labels.
    pub fn finish(&self, labels: &[Label]) -> Option<(Code, Vec<usize>)> {
        let most = self.sections.iter().map(|section| section.bytes.len() + section.links.len() * LONGEST_LINK).sum();
        let mut addresses = Vec::new();
        let code = crate::space::install(most, |start| {
            let (code, offsets) = self.lay_out(start, most);
            addresses.extend(labels.iter().map(|label| start + offsets.of(self.labels[label.0 as usize]) as usize));
            code
        })?;
        Some((code, addresses))
    }

    fn lay_out(&self, start: usize, most: usize) -> (Vec<u8>, Offsets) {
        let links = || self.sections.iter().flat_map(|section| &section.links).map(|(_, link)| *link);
        let is_near = |function: usize| function.abs_diff(start) + most < i32::MAX as usize;
        let longest = |link: Link| match link {
            Link::Jump(Some(_), _) => 6,
            Link::Call(function) if !is_near(function) => LONGEST_LINK as u8,
            _ => 5,
        };
        let mut sizes: Vec<u8> = links().map(longest).collect();
        // Shortening one jump only brings the others nearer to their labels.
        let rough = Offsets::new(self, &sizes);
        for ((link, size), end) in links().zip(&mut sizes).zip(&rough.link_ends) {
            if let Link::Jump(_, label) = link {
                match rough.of(self.labels[label.0 as usize]) - end {
                    0 => *size = 0,
                    -128..=127 => *size = 2,
                    _ => {}
                }
            }
        }
        let (offsets, mut sizes, mut code) = (Offsets::new(self, &sizes), sizes.iter(), Vec::with_capacity(most));
        for section in &self.sections {
            let mut copied = 0;
            for (&(position, link), &size) in section.links.iter().zip(&mut sizes) {
                code.extend_from_slice(&section.bytes[std::mem::replace(&mut copied, position as usize)..copied]);
                let end = code.len() + usize::from(size);
                let distance = match link {
                    Link::Jump(_, label) | Link::CallLabel(label) => {
                        offsets.of(self.labels[label.0 as usize]) - end as i32
                    }
                    Link::Call(function) => function.wrapping_sub(start + end) as i32,
                };
                encode(link, size, distance, &mut code);
            }
            code.extend_from_slice(&section.bytes[copied..]);
        }
        for (section, number) in self.sections.iter().zip(0..) {
            for &(bytes, links, address) in &section.references {
                let position = offsets.of(Some(Point { section: number, bytes, links })) as usize;
                // The encoder has allowed for any bytes that follow it in the instruction.
                if let Some(field) = code[position..].first_chunk_mut::<4>() {
                    *field = u32::from_le_bytes(*field)
                        .wrapping_add(address)
                        .wrapping_sub((start + position + 4) as u32)
                        .to_le_bytes();
                }
            }
        }
        (code, offsets)
    }
}

fn encode(link: Link, size: u8, distance: i32, code: &mut Vec<u8>) {
    let opcode: &[u8] = match (link, size) {
        (_, 0) => return,
        (Link::Jump(None, _), 2) => return code.extend([0xEB, distance as u8]),
        (Link::Jump(Some(condition), _), 2) => return code.extend([0x70 | condition as u8, distance as u8]),
        (Link::Jump(None, _), _) => &[0xE9],
        (Link::Jump(Some(condition), _), _) => &[0x0F, 0x80 | condition as u8],
        (Link::Call(function), 6..) => {
            use {crate::operands::Numbered, cranelift_assembler_x64::inst};
            inst::movabsq_oi::<Numbered>::new(crate::R11.0, function as u64).encode(code);
            return inst::callq_m::<Numbered>::new(crate::R11.0).encode(code);
        }
        _ => &[0xE8],
    };
    code.extend_from_slice(opcode);
    code.extend_from_slice(&distance.to_le_bytes());
}

/// Where everything lies, for given sizes of the links.
struct Offsets {
    /// For each section, the plain bytes and the links before it.
    before: [(u32, u32); SECTIONS],
    /// The size of the first so many links.
    link_bytes: Vec<u32>,
    link_ends: Vec<i32>,
}

impl Offsets {
    fn new(assembler: &Assembler, sizes: &[u8]) -> Offsets {
        let (link_bytes, link_ends) = (Vec::with_capacity(sizes.len() + 1), Vec::with_capacity(sizes.len()));
        let mut offsets = Offsets { before: Default::default(), link_bytes, link_ends };
        let (mut bytes, mut total) = (0, 0);
        offsets.link_bytes.push(0);
        for (before, section) in offsets.before.iter_mut().zip(&assembler.sections) {
            *before = (bytes, offsets.link_ends.len() as u32);
            for ((position, _), size) in section.links.iter().zip(&sizes[before.1 as usize..]) {
                total += u32::from(*size);
                offsets.link_bytes.push(total);
                offsets.link_ends.push((bytes + position + total) as i32);
            }
            bytes += section.bytes.len() as u32;
        }
        offsets
    }

    fn of(&self, point: Option<Point>) -> i32 {
        let point = point.expect("every label that is jumped to is bound");
        let (bytes, links) = self.before[point.section as usize];
        (bytes + point.bytes + self.link_bytes[(links + point.links) as usize]) as i32
    }
}
