//! The features of `use feature`, which perl keeps as a bundle number in `$^H` or as keys of `%^H`.

/// The bits of `$^H` that hold the bundle's number. With all of them set, `%^H` names the features.
pub const BUNDLE_MASK: u32 = 0x3c00_0000;
pub const BUNDLE_SHIFT: u32 = 26;

macro_rules! features {
    ($($variant:ident $name:literal $key:literal $bundles:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $($variant,)* }

        /// Each feature's name, its key in `%^H`, and the numbers of the bundles that have it.
        pub const ALL: &[(&str, &str, std::ops::Range<u32>)] = &[$(($name, $key, $bundles),)*];
    };
}

features! {
    Apostrophe "apostrophe_as_package_separator" "feature_apos_as_name_sep" 0..9,
    BarewordHandles "bareword_filehandles" "feature_bareword_filehandles" 0..7,
    Bitwise "bitwise" "feature_bitwise" 5..10,
    Class "class" "feature_class" 0..0,
    CurrentSub "current_sub" "feature___SUB__" 3..10,
    DeclaredRefs "declared_refs" "feature_myref" 0..0,
    Defer "defer" "feature_defer" 0..0,
    EnhancedXx "enhanced_xx" "feature_enhanced_xx" 0..0,
    EvalBytes "evalbytes" "feature_evalbytes" 3..10,
    ExtraDelimiters "extra_paired_delimiters" "feature_more_delims" 0..0,
    Fc "fc" "feature_fc" 3..10,
    Indirect "indirect" "feature_indirect" 0..6,
    Isa "isa" "feature_isa" 6..10,
    KeywordAll "keyword_all" "feature_keyword_all" 0..0,
    KeywordAny "keyword_any" "feature_keyword_any" 0..0,
    ModuleTrue "module_true" "feature_module_true" 7..10,
    Multidimensional "multidimensional" "feature_multidimensional" 0..6,
    PostfixInStrings "postderef_qq" "feature_postderef_qq" 4..10,
    RefAliasing "refaliasing" "feature_refaliasing" 0..0,
    Say "say" "feature_say" 1..10,
    Signatures "signatures" "feature_signatures" 6..10,
    Smartmatch "smartmatch" "feature_smartmatch" 0..9,
    State "state" "feature_state" 1..10,
    Switch "switch" "feature_switch" 1..6,
    Try "try" "feature_try" 8..10,
    UnicodeEval "unicode_eval" "feature_unieval" 3..10,
    UnicodeStrings "unicode_strings" "feature_unicode" 2..10,
}

/// The minor version of Perl 5 at which each bundle starts. The first is the default bundle.
pub const BUNDLES: [u32; 10] = [0, 10, 11, 15, 23, 27, 35, 37, 39, 41];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features(pub(crate) u32);

impl Features {
    /// The features in force, given `$^H` and a test for a true key of `%^H`.
    pub fn from_hints(hints: u32, mut has_key: impl FnMut(&str) -> bool) -> Features {
        let bundle = (hints & BUNDLE_MASK) >> BUNDLE_SHIFT;
        let is_custom = hints & BUNDLE_MASK == BUNDLE_MASK;
        Features(ALL.iter().enumerate().fold(0, |bits, (index, (_, key, bundles))| {
            bits | u32::from(if is_custom { has_key(key) } else { bundles.contains(&bundle) }) << index
        }))
    }

    pub fn has(self, feature: Feature) -> bool {
        self.has_index(feature as usize)
    }

    /// Tests a feature by its position in [`ALL`].
    pub fn has_index(self, index: usize) -> bool {
        self.0 >> index & 1 != 0
    }
}

impl Default for Features {
    fn default() -> Features {
        Features::from_hints(0, |_| false)
    }
}

impl Feature {
    /// The one without which the function's name is an ordinary word.
    pub fn of(builtin: keshi_ops::Builtin) -> Option<Feature> {
        match builtin {
            keshi_ops::Builtin::Say => Some(Feature::Say),
            keshi_ops::Builtin::Fc => Some(Feature::Fc),
            keshi_ops::Builtin::CurrentSub => Some(Feature::CurrentSub),
            _ => None,
        }
    }
}
