//! Source filters: the native half of `Filter::Util::Call`. See perlfilter.

use crate::base::{Context, Result, Vm};
use crate::io::Target;
use crate::native;
use crate::native::Given;
use keshi_runtime::io::Separator;
use keshi_runtime::{Scalar, Str, Value};
use std::collections::VecDeque;
use std::io::BufRead;

/// The filters of one file. Each reads from the one before it, and the first from the file.
#[derive(Default)]
pub(super) struct Filters {
    chain: Vec<Filter>,
    unread: Option<VecDeque<u8>>,
    /// Standard input, if that is the file. No more is taken from it than the parser needs.
    pub input: Option<Target>,
    /// The filter whose code is running.
    running: Option<usize>,
}

struct Filter {
    /// Code, or an object with a `filter` method. `None` once the filter has been removed.
    handler: Option<(Value, bool)>,
    output: VecDeque<u8>,
}

impl Filters {
    pub fn is_empty(&self) -> bool {
        self.chain.is_empty()
    }

    pub fn start(&mut self, unread: Vec<u8>) {
        self.unread = Some(unread.into());
    }

    pub(crate) fn into_unread(self) -> Option<Vec<u8>> {
        self.unread.map(Vec::from)
    }
}

/// Takes `size` bytes, or with zero a line.
fn take(source: &mut VecDeque<u8>, size: usize) -> Vec<u8> {
    if size > 0 {
        return source.drain(..size.min(source.len())).collect();
    }
    let mut line = Vec::new();
    source.read_until(b'\n', &mut line).map_or(Vec::new(), |_| line)
}

impl Vm {
    /// Defines the subs of `Filter::Util::Call`.
    pub fn install_source_filters(&mut self) {
        self.define_subs("Filter::Util::Call", &[REAL_IMPORT, FILTER_READ, FILTER_DEL, UNIMPORT]);
    }

    fn filters(&mut self) -> Result<&mut Filters> {
        match self.compiler.open.len().checked_sub(1) {
            Some(last) => Ok(&mut self.compiler.open[last].filters),
            None => Err(self.error("Source filters apply only to code that is being compiled")),
        }
    }

    pub(super) fn read_filtered_line(&mut self, buffer: &mut Vec<u8>) -> Result<bool> {
        let count = self.filters()?.chain.len();
        let line = self.read_through(count, 0)?;
        buffer.extend_from_slice(&line);
        Ok(!line.is_empty())
    }

    /// Reads through the first `count` filters. The result is empty only at the end.
    fn read_through(&mut self, count: usize, size: usize) -> Result<Vec<u8>> {
        let Some(index) = count.checked_sub(1) else {
            if let Some(input) = self.filters()?.input.clone() {
                let (until, mut bytes) =
                    (if size > 0 { Separator::Length(size) } else { Separator::Text(b"\n") }, Vec::new());
                return self.use_stream(&input, |stream| stream.read_record(until, &mut bytes)).map(|_| bytes);
            }
            return Ok(self.filters()?.unread.as_mut().map(|unread| take(unread, size)).unwrap_or_default());
        };
        while self.filters()?.chain[index].output.is_empty() {
            let Some((handler, is_code)) = self.filters()?.chain[index].handler.clone() else {
                return self.read_through(index, size);
            };
            let (topic, text) = (self.globs.topic.clone(), Scalar::new("".into()));
            let outer = self.filters()?.running.replace(index);
            let status = self.scoped(|vm| {
                vm.local_alias(&topic, text.clone());
                let status = match &handler {
                    Value::CodeRef(code) if is_code => vm.call(code, &[], Context::Scalar),
                    _ => vm.call_method("filter", std::slice::from_ref(&handler), Context::Scalar),
                }?;
                Ok(status.plain_number().to_float())
            });
            self.filters()?.running = outer;
            let (status, text) = (status?, text.get().plain_str());
            if status < 0.0 || status == 0.0 && text.is_empty() {
                return Ok(Vec::new());
            }
            self.filters()?.chain[index].output.extend(text.bytes());
        }
        Ok(take(&mut self.filters()?.chain[index].output, size))
    }
}

#[native(proto = "$$$", usage = "Filter::Util::Call::real_import(object, perlmodule, coderef)")]
fn real_import(vm: &mut Vm, handler: Value, _module: &Value, is_code: bool) -> Result<Value> {
    vm.filters()?.chain.push(Filter { handler: Some((handler, is_code)), output: VecDeque::new() });
    Ok(Value::Undef)
}

#[native(proto = ";$")]
fn filter_read(vm: &mut Vm, size: Given<i64>) -> Result<usize> {
    let index = vm.filters()?.running.unwrap_or(0);
    let more = vm.read_through(index, size.or(0).max(0) as usize)?;
    let topic = vm.globs.topic.scalar();
    let mut text = topic.replace(Value::Undef).plain_str();
    text.push(&Str::from_bytes(&more));
    let status = if more.is_empty() { 0 } else { text.len() };
    topic.set(text.into());
    Ok(status)
}

#[native(proto = "")]
fn filter_del(vm: &mut Vm) -> Result<Value> {
    let filters = vm.filters()?;
    let Some(index) = filters.running else { return unimport(vm) };
    filters.chain[index].handler = None;
    Ok(Value::Undef)
}

#[native(proto = "$;@")]
fn unimport(vm: &mut Vm) -> Result<Value> {
    if let Some(filter) = vm.filters()?.chain.iter_mut().rfind(|filter| filter.handler.is_some()) {
        filter.handler = None;
    }
    Ok(Value::Undef)
}
