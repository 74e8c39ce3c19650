#![allow(unsafe_code)]
use crate::prelude::*;
static ALL: std::sync::Mutex<Vec<(String, usize)>> = std::sync::Mutex::new(Vec::new());
unsafe extern "C" {
    fn atexit(f: extern "C" fn()) -> i32;
}
extern "C" fn dump() {
    for (n, a) in ALL.lock().unwrap().iter() {
        eprintln!("COUNT {} {n}", unsafe { *(*a as *const u64) });
    }
}
impl Translator<'_> {
    pub fn count_it(&mut self) {
        if std::env::var_os("KESHI_COUNT").is_none() {
            return;
        }
        let a = Box::into_raw(Box::new(0u64)) as usize;
        let mut all = ALL.lock().unwrap();
        if all.is_empty() {
            unsafe { atexit(dump) };
        }
        let i = self.op().instruction;
        let s = self.site();
        let d = match i {
            Instruction::Native { function, .. } => format!("{function:?}"),
            Instruction::Unary { function, .. } => format!("{function:?}"),
            Instruction::Binary { op, .. } | Instruction::JumpCompare { op, .. } | Instruction::Update { op, .. } => {
                format!("{op:?}")
            }
            Instruction::Element { access, .. } | Instruction::Slice { access, .. } => format!("{access:?}"),
            _ => String::new(),
        };
        let p = self.chunk().place(self.level.index);
        all.push((
            format!(
                "{}{d}{}{}{}{} {}:{}",
                i.name(),
                if s.is_unruly() { "!" } else { "" },
                if s.has(Site::UNUSUAL) { "?" } else { "" },
                if s.has(Site::NATIVE_CALLEES) { "-native" } else { "" },
                if self.callers.is_empty() { "" } else { "" },
                String::from_utf8_lossy(&p.site.file),
                p.line
            ),
            a,
        ));
        self.asm.set(RAX, a as u64);
        self.asm.add(W64, RAX.at(0), 1);
    }
}
