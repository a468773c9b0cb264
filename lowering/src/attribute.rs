//! The attributes that name a chip, such as `#nvvm.target<chip = "sm_80">`.

use laneflow_ir::pass::{Options, PassError};
use laneflow_ir::{Attr, Context, Dialect, Field, Record, Syntax};
use regex_lite::Regex;

const CHIP: &str = "chip";

/// Adds [`TargetAttribute::GENERIC`] to the `laneflow` dialect.
pub(crate) static DIALECT: Dialect = Dialect::new("laneflow", &[])
    .attrs(&[Syntax { mnemonic: "target", parse: |p| Record::parse(p, TargetAttribute::GENERIC.name, &[CHIP], 1) }]);

/// How a family of chips is named among the `targets` of a `gpu.module`: a [`Record`] with a field `chip`.
///
/// MLIR's attributes of this kind differ only in the spellings that are given here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetAttribute {
    /// Its name, with the `#`. The target's dialect must parse it.
    pub name: &'static str,
    /// The chip of an attribute that names none.
    pub default_chip: &'static str,
    /// The triple of an attribute that names none.
    pub default_triple: &'static str,
    /// The field that lists the libraries to link.
    pub libraries_field: &'static str,
    /// The flag that holds the options of the vendor's assembler.
    pub tool_flag: &'static str,
    /// The flags that are on or off.
    pub switches: &'static [&'static str],
    /// Whether it has a field `features`.
    pub has_features: bool,
}

impl TargetAttribute {
    /// `#laneflow.target<chip = "NAME">`, for a chip that MLIR has no attribute for.
    pub const GENERIC: Self = Self {
        name: "#laneflow.target",
        default_chip: "",
        default_triple: "",
        libraries_field: "link",
        tool_flag: "cmd-options",
        switches: &[],
        has_features: false,
    };

    /// The `chip` of such an attribute, unless that is left out.
    pub(crate) fn stated_chip<'a>(cx: &'a Context, attribute: &Record) -> Option<&'a str> {
        attribute.text(cx, CHIP)
    }
}

/// A target attribute that is yet to be added. Fields that have their default value are left out.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub(crate) spelling: &'static TargetAttribute,
    /// The names of the modules to add it to, if not all.
    pub(crate) modules: Option<Regex>,
    pub(crate) chip: Option<String>,
    level: Option<i64>,
    triple: Option<String>,
    features: Option<String>,
    switches: Vec<&'static str>,
    tool_options: Option<String>,
    libraries: Vec<String>,
}

impl Attachment {
    /// The attribute that says nothing but the chip.
    pub(crate) fn of_chip(spelling: &'static TargetAttribute, chip: Option<String>) -> Self {
        Self {
            spelling,
            modules: None,
            chip,
            level: None,
            triple: None,
            features: None,
            switches: Vec::new(),
            tool_options: None,
            libraries: Vec::new(),
        }
    }

    /// Reads the options of a pass like MLIR's `nvvm-attach-target`.
    pub fn read(spelling: &'static TargetAttribute, options: &mut Options<'_>) -> Result<Self, PassError> {
        let mut read = Self::of_chip(spelling, None);
        read.modules = options.take("module")?;
        read.level = options.take("O")?.filter(|&level| level != 2);
        read.triple = options.take("triple")?.filter(|given| given != spelling.default_triple);
        read.chip = options.take(CHIP)?.filter(|given| given != spelling.default_chip);
        read.tool_options = options.take::<String>(spelling.tool_flag)?.filter(|given| !given.is_empty());
        read.libraries = options.list("l")?;
        if read.level.is_some_and(|level| !(0..=3).contains(&level)) {
            return Err(PassError("the optimization level `O` is 0, 1, 2 or 3".into()));
        }
        if spelling.has_features {
            read.features = options.take::<String>("features")?.filter(|given| !given.is_empty());
        }
        for &switch in spelling.switches {
            read.switches.extend(options.flag(switch, false)?.then_some(switch));
        }
        Ok(read)
    }

    pub(crate) fn attr(&self, cx: &Context) -> Attr {
        let string = |text: &Option<String>| text.as_deref().map(|text| Field::Attr(cx.str_attr(text)));
        let words = |text: &str| cx.array_attr(text.split_whitespace().map(|word| cx.str_attr(word)));
        let libraries = cx.array_attr(self.libraries.iter().map(|file| cx.str_attr(file)));
        let switches = self.switches.iter().map(|switch| (cx.name(switch), Attr::UNIT));
        let tool = self.tool_options.iter().map(|given| (cx.name(self.spelling.tool_flag), words(given)));
        let flags: Vec<_> = switches.chain(tool).collect();
        let fields = [
            ("O", self.level.map(Field::Int)),
            ("triple", string(&self.triple)),
            (CHIP, string(&self.chip)),
            ("features", string(&self.features)),
            ("flags", (!flags.is_empty()).then(|| Field::Attr(cx.dict_attr(flags)))),
            (self.spelling.libraries_field, (!self.libraries.is_empty()).then_some(Field::Attr(libraries))),
        ];
        Record::attr(cx, self.spelling.name, fields.into_iter().filter_map(|(key, value)| Some((key, value?))))
    }
}
