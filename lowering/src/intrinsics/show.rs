//! Writing an intrinsic as a table has it. Its attributes are spelled as in LLVM IR.

use std::fmt::{self, Display};

use laneflow_ir::dialects::llvm::{Behaviour, MemoryEffects, MemoryLocation};

use super::entry::{Intrinsic, Mangling, Parameter, Values};

/// LLVM's word for each location. The rest of memory has none.
pub(super) const LOCATIONS: [(&str, MemoryLocation); 5] = [
    ("argmem", MemoryLocation::Argument),
    ("inaccessiblemem", MemoryLocation::Inaccessible),
    ("errnomem", MemoryLocation::Errno),
    ("target_mem0", MemoryLocation::Target0),
    ("target_mem1", MemoryLocation::Target1),
];

/// `memory(...)`
pub(crate) fn memory_attribute(effects: MemoryEffects) -> String {
    let rest = effects.keyword_at(MemoryLocation::Other);
    let accesses = LOCATIONS.iter().map(|&(word, location)| (word, effects.keyword_at(location)));
    let mut items: Vec<_> =
        accesses.filter(|&(_, access)| access != rest).map(|(word, access)| format!("{word}: {access}")).collect();
    if rest != "none" || items.is_empty() {
        items.insert(0, rest.into());
    }
    format!("memory({})", items.join(", "))
}

/// The attributes of the function, without those of its result.
pub(crate) fn attributes(known: Behaviour) -> impl Iterator<Item = String> {
    let flags = [
        (known.is_convergent, "convergent"),
        (known.is_speculatable, "speculatable"),
        (known.will_return, "willreturn"),
        (known.never_makes_poison, "nocreateundeforpoison"),
    ];
    let memory = (known.memory != MemoryEffects::ANY).then(|| memory_attribute(known.memory));
    memory.into_iter().chain(flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1.into()))
}

/// Items with commas between them, and three or more equal ones as `item*3`.
fn counted<T: Display + PartialEq>(items: &[T]) -> String {
    let run = |run: &[T]| match run {
        [first, _, _, ..] => format!("{first}*{}", run.len()),
        _ => run.iter().map(T::to_string).collect::<Vec<_>>().join(", "),
    };
    items.chunk_by(T::eq).map(run).collect::<Vec<_>>().join(", ")
}

impl Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(immediate) = &self.immediate else { return self.rule.fmt(f) };
        write!(
            f,
            "const {}{}",
            immediate.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default(),
            self.rule
        )?;
        match &immediate.values {
            Values::Any => Ok(()),
            Values::Between(least, most) => write!(f, " in {least}..={most}"),
            Values::Named(words) => write!(f, " in {}", words.join("|")),
        }
    }
}

impl Display for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let family = &*self.family;
        write!(f, "{}({})", self.name, counted(&family.parameters))?;
        if !family.results.is_empty() {
            write!(f, " -> {}", counted(&family.results))?;
        }
        let opencl = (family.mangling == Mangling::OpenCl).then(|| "opencl".into());
        let range = family.behaviour.range.map(|(least, most)| format!("range({least}..={most})"));
        let mut words = opencl.into_iter().chain(attributes(family.behaviour)).chain(range).enumerate();
        words.try_for_each(|(position, word)| write!(f, "{} {word}", if position == 0 { ";" } else { "" }))
    }
}
