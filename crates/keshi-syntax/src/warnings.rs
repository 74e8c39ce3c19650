/// The value of `${^WARNING_BITS}`: two bits for each category, "enabled" and then "fatal".
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Warnings(
    /// `None` outside any `use warnings` or `no warnings`, where `$^W` decides.
    pub Option<Rc<[u8]>>,
);

impl Warnings {
    /// Whether a pragma turned the category on or off, or `None` if no pragma is in force.
    pub fn enabled(&self, category: Category) -> Option<bool> {
        self.bit(2 * category as usize)
    }

    pub fn is_fatal(&self, category: Category) -> bool {
        self.bit(2 * category as usize + 1) == Some(true)
    }

    fn bit(&self, position: usize) -> Option<bool> {
        let bits = self.0.as_ref()?;
        Some(bits.get(position / 8).is_some_and(|byte| byte >> (position % 8) & 1 != 0))
    }
}
