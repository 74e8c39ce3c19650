//! Arrays and hashes as a program sees them: tied, locked or watched. Values go in and come out plain.

use crate::base::{Category, Result, Vm};
use crate::magic::ScalarMagic;
use keshi_runtime::{Array, Hash, Header, Ptr, Scalar, Str, Value, array, flag};

/// When an element that does not exist is created, if its cell is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Creation {
    Now,
    OnAssignment,
}

/// Stands for an element of a tied container, or for one that does not exist yet.
struct ElementProxy {
    container: Value,
    key: Value,
    /// A tie is asked once, until the element is assigned to. The scalar's own slot has the answer.
    is_fetched: std::cell::Cell<bool>,
}

impl ElementProxy {
    fn new(container: Value, key: Value) -> ElementProxy {
        ElementProxy { container, key, is_fetched: false.into() }
    }
}

keshi_runtime::travellers! { ElementProxy { container, key; is_fetched } }

impl ScalarMagic for ElementProxy {
    fn get(&self, vm: &mut Vm, own: &Scalar) -> Result<Value> {
        if self.is_fetched.get() {
            return Ok(own.get());
        }
        let value = vm.element_fetch(&self.container, &self.key)?;
        if self.container.referent().and_then(|object| vm.tie_of(object)).is_some_and(|tie| tie.object().is_defined()) {
            self.is_fetched.set(true);
            own.replace(value.clone());
        }
        Ok(value)
    }

    fn target(&self, vm: &mut Vm) -> Option<Ptr<Scalar>> {
        let is_plain = !self.container.referent()?.has(flag::MAGIC);
        is_plain.then(|| vm.element_cell(&self.container, &self.key, Creation::OnAssignment).ok())?
    }

    fn set(&self, vm: &mut Vm, own: &Scalar, value: Value) -> Result<()> {
        self.is_fetched.set(false);
        // `ref` looks at the scalar itself to tell a pattern or a v-string.
        let is_tied = self.container.referent().is_some_and(|object| object.has(flag::MAGIC));
        own.replace(if is_tied || matches!(value, Value::Rich(_)) { value.clone() } else { Value::Undef });
        vm.element_store(&self.container, &self.key, value)
    }

    fn element(&self) -> Option<(Value, Value)> {
        Some((self.container.clone(), self.key.clone()))
    }
}

impl Vm {
    /// The container and key that a scalar stands for, if it is an element of a tied container.
    pub fn tied_element(&self, scalar: &Scalar) -> Option<(Value, Value)> {
        let is_tied = |container: &Value| container.referent().is_some_and(|object| object.has(flag::MAGIC));
        self.scalar_magic(scalar)?.element().filter(|(container, _)| is_tied(container))
    }

    pub fn array_len(&mut self, array: &Array) -> Result<usize> {
        let Some(tie) = self.tie_of(array) else { return Ok(array.len()) };
        let size = self.call_tie(&*tie, "FETCHSIZE", &[])?;
        usize::try_from(self.to_int(&size)?).map_err(|_| self.error("FETCHSIZE returned a negative value"))
    }

    /// Counts a negative index from the end; `None` if that is before the start.
    fn position(&mut self, array: &Array, index: i64) -> Result<Option<usize>> {
        Ok(usize::try_from(if index < 0 { index + self.array_len(array)? as i64 } else { index }).ok())
    }

    /// The array's tie, if that asks with `$NEGATIVE_INDICES` to see such an index as it is.
    fn tie_for_negative(&mut self, array: &Array, index: i64) -> Option<std::rc::Rc<dyn crate::magic::Tie>> {
        let tie = self.tie_of(array).filter(|_| index < 0)?;
        if tie.is_watcher() {
            return Some(tie);
        }
        let class = tie.object().referent()?.class()?;
        self.find_glob_in(&class, "NEGATIVE_INDICES")?.scalar().get().plain_truth().then_some(tie)
    }

    fn position_to_change(&mut self, array: &Array, index: i64) -> Result<usize> {
        match self.position(array, index)? {
            Some(position) if position < array::MAX_LENGTH || array.has(flag::MAGIC) => Ok(position),
            Some(_) => Err(self.error("Out of memory during array extend")),
            None => Err(self.error(format!("Modification of non-creatable array value attempted, subscript {index}"))),
        }
    }

    pub fn array_fetch(&mut self, array: &Array, index: i64) -> Result<Value> {
        if let Some(tie) = self.tie_for_negative(array, index) {
            return self.call_tie(&*tie, "FETCH", &[index.into()]);
        }
        let Some(position) = self.position(array, index)? else { return Ok(Value::Undef) };
        match self.tie_of(array) {
            Some(tie) => self.call_tie(&*tie, "FETCH", &[position.into()]),
            None => self.fetch(&array.get(position)),
        }
    }

    pub fn array_store(&mut self, array: &Array, index: i64, value: Value) -> Result<()> {
        if let Some(tie) = self.tie_for_negative(array, index) {
            return self.call_tie(&*tie, "STORE", &[index.into(), value]).map(drop);
        }
        let position = self.position_to_change(array, index)?;
        if let Some(tie) = self.tie_of(array) {
            return self.call_tie(&*tie, "STORE", &[position.into(), value]).map(drop);
        }
        match array.slot(position) {
            Value::Cell(cell) => self.set_scalar(&cell, value),
            old => {
                if matches!(old, Value::Hole) || array.has(flag::WATCHED) {
                    self.check_writable(array)?;
                }
                array.replace(position, value);
                self.check_if_ancestry(array)
            }
        }
    }

    fn cell_behind_tie(&mut self, container: &Header, key: &Value, creation: Creation) -> Result<Option<Ptr<Scalar>>> {
        self.tie_of(container).map_or(Ok(None), |tie| tie.cell(self, key, creation))
    }

    /// The element's cell, whether or not the element exists yet.
    pub(crate) fn array_cell(&mut self, array: &Array, index: i64, creation: Creation) -> Result<Ptr<Scalar>> {
        let is_absent =
            creation == Creation::OnAssignment && !array.has(flag::MAGIC) && !self.array_exists(array, index)?;
        if array.has(flag::MAGIC) || (is_absent && !(-(array.len() as i64)..array.len() as i64).contains(&index)) {
            if let Some(cell) = self.cell_behind_tie(array, &index.into(), creation)? {
                return Ok(cell);
            }
            let position =
                if self.tie_for_negative(array, index).is_some() { None } else { self.position(array, index)? };
            let key = position.map_or(index.into(), Value::from);
            return Ok(self.magic_scalar(ElementProxy::new(array.reference(), key)));
        }
        let mut position = self.position_to_change(array, index)?;
        // Perl counts a missing element from one before the end. It would also wipe out one that exists there.
        if is_absent && index < 0 && position > 0 && matches!(array.slot(position - 1), Value::Hole) {
            position -= 1;
        }
        if position >= array.len() {
            self.check_writable(array)?;
        }
        let cell = array.cell(position);
        cell.set_flag_to(flag::ABSENT, is_absent);
        if array.has(flag::WATCHED) {
            cell.set_flag(flag::WATCHED);
        }
        Ok(cell)
    }

    pub fn array_exists(&mut self, array: &Array, index: i64) -> Result<bool> {
        if let Some(tie) = self.tie_for_negative(array, index) {
            return self.call_tie(&*tie, "EXISTS", &[index.into()]).map(|exists| exists.plain_truth());
        }
        let Some(position) = self.position(array, index)? else { return Ok(false) };
        match self.tie_of(array) {
            Some(tie) => Ok(self.call_tie(&*tie, "EXISTS", &[position.into()])?.plain_truth()),
            None => Ok(match array.slot(position) {
                Value::Cell(cell) => !cell.has(flag::ABSENT),
                slot => !matches!(slot, Value::Hole),
            }),
        }
    }

    pub fn array_delete(&mut self, array: &Array, index: i64) -> Result<Value> {
        if let Some(tie) = self.tie_for_negative(array, index) {
            return self.call_tie(&*tie, "DELETE", &[index.into()]);
        }
        let Some(position) = self.position(array, index)? else { return Ok(Value::Undef) };
        if let Some(tie) = self.tie_of(array) {
            return self.call_tie(&*tie, "DELETE", &[position.into()]);
        }
        self.check_writable(array)?;
        if position >= array.len() {
            return Ok(Value::Undef);
        }
        let old = array.replace(position, Value::Hole);
        if position + 1 == array.len() {
            while !array.is_empty() && matches!(array.slot(array.len() - 1), Value::Hole) {
                array.pop();
            }
        }
        self.fetch(&old)
    }

    pub fn array_values(&mut self, array: &Array) -> Result<Vec<Value>> {
        (0..self.array_len(array)?).map(|index| self.array_fetch(array, index as i64)).collect()
    }

    pub fn array_push(&mut self, array: &Array, values: &[Value]) -> Result<()> {
        if let Some(tie) = self.tie_of(array) {
            return self.call_tie(&*tie, "PUSH", values).map(drop);
        }
        if !values.is_empty() {
            self.check_writable(array)?;
        }
        array.extend(values.iter().cloned());
        self.check_if_ancestry(array)
    }

    #[inline]
    pub fn check_if_ancestry(&mut self, array: &Array) -> Result<()> {
        if array.has(flag::WATCHED) { self.check_ancestry(array) } else { Ok(()) }
    }

    pub fn array_shift(&mut self, array: &Array) -> Result<Value> {
        self.array_remove(array, "SHIFT", Array::shift)
    }

    pub fn array_pop(&mut self, array: &Array) -> Result<Value> {
        self.array_remove(array, "POP", Array::pop)
    }

    /// `method` is what a tie is asked in place of `remove`.
    #[inline]
    fn array_remove(&mut self, array: &Array, method: &str, remove: impl Fn(&Array) -> Option<Value>) -> Result<Value> {
        if let Some(tie) = self.tie_of(array) {
            return self.call_tie(&*tie, method, &[]);
        }
        self.check_writable(array)?;
        self.fetch(&remove(array).unwrap_or_default())
    }

    pub fn array_resize(&mut self, array: &Array, length: i64) -> Result<()> {
        if let Some(tie) = self.tie_of(array) {
            return self.call_tie(&*tie, "STORESIZE", &[length.max(0).into()]).map(drop);
        }
        self.check_writable(array)?;
        array.resize(self.position_to_change(array, length.max(0))?);
        Ok(())
    }

    /// `@array = values`. The values are moved out.
    pub fn array_assign(&mut self, array: &Array, values: &mut [Value]) -> Result<()> {
        if let Some(tie) = self.tie_of(array) {
            self.call_tie(&*tie, "CLEAR", &[])?;
            if !values.is_empty() {
                self.call_tie(&*tie, "EXTEND", &[values.len().into()])?;
            }
            return values
                .iter_mut()
                .zip(0..)
                .try_for_each(|(value, index)| self.array_store(array, index, value.take()));
        }
        self.check_writable(array)?;
        array.clear();
        array.extend_from(values);
        self.check_if_ancestry(array)
    }

    pub fn hash_fetch(&mut self, hash: &Hash, key: &Str) -> Result<Value> {
        self.hash_fetch_any(hash, &key.clone().into())
    }

    fn hash_fetch_any(&mut self, hash: &Hash, key: &Value) -> Result<Value> {
        if let Some(tie) = self.tie_of(hash) {
            if hash.has(flag::READ_ONLY)
                && !tie.object().is_defined()
                && !tie.is_watcher()
                && !self.hash_exists(hash, &key.plain_str())?
            {
                self.check_key(hash, &key.plain_str())?;
            }
            return tie.fetch(self, key);
        }
        let key = self.to_str(key)?;
        match hash.get(&key) {
            Some(slot) => self.fetch(&slot),
            None => self.check_key(hash, &key).map(|()| Value::Undef),
        }
    }

    /// Dies if the hash is locked, and so may not be given `key`.
    fn check_key(&mut self, hash: &Hash, key: &Str) -> Result<()> {
        if hash.has(flag::READ_ONLY) && !hash.is_reserved(key) {
            return Err(self.error(format!("Attempt to access disallowed key '{key}' in a restricted hash")));
        }
        Ok(())
    }

    pub fn hash_store(&mut self, hash: &Hash, key: &Str, value: Value) -> Result<()> {
        if let Some(tie) = self.tie_of(hash) {
            return self.call_tie(&*tie, "STORE", &[key.clone().into(), value]).map(drop);
        }
        if hash.has(flag::WATCHED) {
            self.stash_changed(key);
            if let Some(Value::Glob(glob)) = hash.get(key) {
                return self.assign_entry(&glob, value);
            }
        }
        match hash.slot(key) {
            Some(Value::Cell(cell)) => return self.set_scalar(&cell, value),
            Some(_) => {}
            None => self.check_key(hash, key)?,
        }
        hash.insert(key, value);
        Ok(())
    }

    /// As [`Vm::array_cell`].
    pub(crate) fn hash_cell(&mut self, hash: &Hash, key: &Str, creation: Creation) -> Result<Ptr<Scalar>> {
        if hash.has(flag::MAGIC) || (creation == Creation::OnAssignment && !hash.contains(key)) {
            if let Some(cell) = self.cell_behind_tie(hash, &key.clone().into(), creation)? {
                return Ok(cell);
            }
            return Ok(self.magic_scalar(ElementProxy::new(hash.reference(), key.clone().into())));
        }
        if hash.has(flag::READ_ONLY) && !hash.contains(key) {
            self.check_key(hash, key)?;
        }
        let cell = hash.cell(key);
        if hash.has(flag::WATCHED) {
            cell.set_flag(flag::WATCHED);
        }
        Ok(cell)
    }

    pub fn hash_exists(&mut self, hash: &Hash, key: &Str) -> Result<bool> {
        self.element_exists(&hash.reference(), &key.clone().into())
    }

    pub fn hash_delete(&mut self, hash: &Hash, key: &Str) -> Result<Value> {
        if let Some(tie) = self.tie_of(hash) {
            return self.call_tie(&*tie, "DELETE", &[key.clone().into()]);
        }
        if hash.has(flag::WATCHED) {
            self.stash_changed(key);
        }
        if hash.has(flag::READ_ONLY) {
            let problem = match hash.slot(key) {
                Some(Value::Cell(cell)) if cell.has(flag::READ_ONLY) => Some("readonly"),
                None if !hash.is_reserved(key) => Some("disallowed"),
                _ => None,
            };
            if let Some(problem) = problem {
                return Err(self.error(format!("Attempt to delete {problem} key '{key}' from a restricted hash")));
            }
            hash.reserve_key(key);
        }
        match self.fetch(&hash.remove(key).unwrap_or_default())? {
            // The glob itself is freed, unless compiled code has it.
            Value::Glob(glob) if hash.has(flag::WATCHED) => Ok(Value::Glob(glob.copy())),
            value => Ok(value),
        }
    }

    pub fn hash_clear(&mut self, hash: &Hash) -> Result<()> {
        if let Some(tie) = self.tie_of(hash) {
            hash.cursor.set(0);
            return self.call_tie(&*tie, "CLEAR", &[]).map(drop);
        }
        if hash.has(flag::READ_ONLY | flag::WATCHED) {
            return hash.iter().try_for_each(|(key, _)| self.hash_delete(hash, &key).map(drop));
        }
        hash.clear();
        Ok(())
    }

    /// `%hash = values`. The values are moved out.
    pub(crate) fn hash_assign(&mut self, hash: &Hash, values: &mut [Value]) -> Result<()> {
        if values.len() % 2 == 1 {
            let message = match values {
                [Value::ArrayRef(_) | Value::HashRef(_)] => "Reference found where even-sized list expected",
                _ => "Odd number of elements in hash assignment",
            };
            self.warn(Category::Misc, message)?;
        }
        self.hash_clear(hash)?;
        self.store_pairs(hash, values)
    }

    /// The same for the new hash of `{ values }`.
    pub(crate) fn fill_anonymous_hash(&mut self, hash: &Hash, values: &mut [Value]) -> Result<()> {
        if values.len() % 2 == 1 {
            self.warn(Category::Misc, "Odd number of elements in anonymous hash")?;
        }
        self.store_pairs(hash, values)
    }

    #[inline]
    fn store_pairs(&mut self, hash: &Hash, values: &mut [Value]) -> Result<()> {
        hash.reserve(values.len().div_ceil(2));
        for pair in values.chunks_mut(2) {
            let value = pair.get_mut(1).map(Value::take).unwrap_or_default();
            match &pair[0] {
                Value::Str(key) if !hash.has(flag::SLOW_WRITE) => hash.insert(key, value),
                key => self.element_store(&hash.reference(), key, value)?,
            }
        }
        Ok(())
    }

    /// The next key for `each`, or `None` at the end, which also starts again.
    pub fn hash_next_key(&mut self, hash: &Hash) -> Result<Option<Value>> {
        let Some(tie) = self.tie_of(hash).filter(|tie| !tie.is_watcher()) else {
            let (key, is_disturbed) = hash.advance();
            if is_disturbed {
                let message = "Use of each() on hash after insertion without resetting hash iterator \
                    results in undefined behavior";
                self.warn_by_default(Category::Internal, message)?;
            }
            return Ok(key.map(Value::from));
        };
        let key = match hash.cursor.get() {
            0 => self.call_tie(&*tie, "FIRSTKEY", &[])?,
            _ => self.call_tie(&*tie, "NEXTKEY", &[hash.replace_last_key(Value::Undef)])?,
        };
        hash.cursor.set(key.is_defined().into());
        hash.replace_last_key(key.clone());
        Ok(key.is_defined().then_some(key))
    }

    /// The hash in scalar context.
    #[inline]
    pub fn hash_size(&mut self, hash: &Hash) -> Result<Value> {
        let Some(tie) = self.tie_of(hash).filter(|tie| !tie.is_watcher()) else { return Ok(hash.len().into()) };
        Ok(match tie.object().referent().and_then(|object| object.class()) {
            Some(class) if self.find_method(&class, "SCALAR")?.is_some() => self.call_tie(&*tie, "SCALAR", &[])?,
            Some(_) => i64::from(hash.cursor.get() != 0 || self.call_tie(&*tie, "FIRSTKEY", &[])?.is_defined()).into(),
            None => self.hash_key_count(hash)?.into(),
        })
    }

    /// Strings, unless the hash is tied.
    pub fn hash_keys(&mut self, hash: &Hash) -> Result<Vec<Value>> {
        hash.cursor.set(0);
        if let Some(plain) = self.tie_of(hash).and_then(|tie| tie.keys()) {
            return self.hash_keys(&plain);
        }
        std::iter::from_fn(|| self.hash_next_key(hash).transpose()).collect()
    }

    /// How many keys a hash with magic has.
    pub fn hash_key_count(&mut self, hash: &Hash) -> Result<usize> {
        match self.tie_of(hash).and_then(|tie| tie.key_count()) {
            Some(count) => Ok(count),
            None if self.is_only_watched(hash) => Ok(hash.len()),
            None => self.hash_keys(hash).map(|keys| keys.len()),
        }
    }

    pub fn hash_entries(&mut self, hash: &Hash) -> Result<Vec<(Str, Value)>> {
        let keys = self.hash_keys(hash)?;
        keys.iter().map(|key| Ok((self.to_str(key)?, self.hash_value_of(hash, key)?))).collect()
    }

    /// The value for a key that going through the hash has found.
    #[inline]
    pub fn hash_value_of(&mut self, hash: &Hash, key: &Value) -> Result<Value> {
        if hash.has(flag::MAGIC) && self.is_only_watched(hash) {
            return self.fetch(&hash.get(&key.plain_str()).unwrap_or_default());
        }
        self.hash_fetch_any(hash, key)
    }

    /// An array index, which a reference should not be.
    pub(crate) fn array_index(&mut self, index: &Value) -> Result<i64> {
        if index.is_reference() && !self.is_overloaded(index) {
            self.warn(Category::Misc, format!("Use of reference \"{}\" as array index", index.plain_str()))?;
        }
        self.to_int(index)
    }

    /// The `element_` functions take a reference to either kind of container. A tied hash gets its key unconverted.
    pub fn element_fetch(&mut self, container: &Value, key: &Value) -> Result<Value> {
        match container {
            Value::ArrayRef(array) => self.array_index(key).and_then(|index| self.array_fetch(array, index)),
            Value::HashRef(hash) => self.hash_fetch_any(hash, key),
            _ => Ok(Value::Undef),
        }
    }

    pub fn element_store(&mut self, container: &Value, key: &Value, value: Value) -> Result<()> {
        match container {
            Value::ArrayRef(array) => self.array_index(key).and_then(|index| self.array_store(array, index, value)),
            Value::HashRef(hash) => match self.tie_of(hash) {
                Some(tie) => self.call_tie(&*tie, "STORE", &[key.clone(), value]).map(drop),
                None => self.to_str(key).and_then(|key| self.hash_store(hash, &key, value)),
            },
            _ => Ok(()),
        }
    }

    pub fn element_cell(&mut self, container: &Value, key: &Value, creation: Creation) -> Result<Ptr<Scalar>> {
        match container {
            Value::ArrayRef(array) => self.array_index(key).and_then(|index| self.array_cell(array, index, creation)),
            Value::HashRef(hash) if !hash.has(flag::MAGIC) => {
                self.to_str(key).and_then(|key| self.hash_cell(hash, &key, creation))
            }
            Value::HashRef(hash) if let Some(cell) = self.cell_behind_tie(hash, key, creation)? => Ok(cell),
            _ => Ok(self.magic_scalar(ElementProxy::new(container.clone(), key.clone()))),
        }
    }

    pub fn element_exists(&mut self, container: &Value, key: &Value) -> Result<bool> {
        match container {
            Value::ArrayRef(array) => self.array_index(key).and_then(|index| self.array_exists(array, index)),
            Value::HashRef(hash) => match self.tie_of(hash) {
                Some(tie) => Ok(self.call_tie(&*tie, "EXISTS", std::slice::from_ref(key))?.plain_truth()),
                None => Ok(hash.contains(&self.to_str(key)?)),
            },
            _ => Ok(false),
        }
    }

    pub fn element_delete(&mut self, container: &Value, key: &Value) -> Result<Value> {
        match container {
            Value::ArrayRef(array) => self.array_index(key).and_then(|index| self.array_delete(array, index)),
            Value::HashRef(hash) => match self.tie_of(hash) {
                Some(tie) => self.call_tie(&*tie, "DELETE", std::slice::from_ref(key)),
                None => self.to_str(key).and_then(|key| self.hash_delete(hash, &key)),
            },
            _ => Ok(Value::Undef),
        }
    }
}
