//! Reading the text of a table.

use std::sync::Arc;

use laneflow_ir::dialects::llvm::{Behaviour, MemoryEffects, MemoryLocation};
use laneflow_ir::row::Effects;

use super::entry::{Family, Immediate, Intrinsic, MAX_RESULTS, Mangling, Parameter, Values};
use super::findings::{Finding, Severity};
use super::show::LOCATIONS;
use super::types::{Class, LETTERS, Rule, Scalar};

const MAX_PARAMETERS: usize = 4096;
/// For one pattern.
const MAX_NAMES: usize = 4096;

type Outcome<T> = Result<T, String>;

/// The intrinsics that can be read, each with its line, and what there is to say of the text.
pub(super) fn table(text: &str) -> (Vec<(usize, Intrinsic)>, Vec<Finding>) {
    let mut entries = Vec::new();
    let mut findings = Vec::new();
    let mut heads = Vec::new();
    for (line, text) in (1..).zip(text.lines()) {
        let text = text.split('#').next().unwrap_or_default();
        let (names, rest) = text.split_once('(').map_or((text, None), |(names, rest)| (names, Some(rest)));
        heads.extend(names.split_whitespace().map(|head| (line, head)));
        let Some(rest) = rest else { continue };
        let mut report = |line, severity, message| findings.push(Finding { line, severity, message });
        let heads = std::mem::take(&mut heads);
        let family = match family(rest) {
            Ok(family) if !heads.is_empty() => Arc::new(family),
            outcome => {
                report(line, Severity::Error, outcome.err().unwrap_or_else(|| "this signature has no name".into()));
                continue;
            }
        };
        for (line, pattern) in heads {
            let heads = expand(pattern).inspect_err(|message| report(line, Severity::Error, message.clone()));
            for head in heads.into_iter().flatten() {
                match name(&head, family.mangling, |note| report(line, Severity::Note, note)) {
                    Ok(name) => entries.push((line, Intrinsic { name, family: Arc::clone(&family) })),
                    Err(message) => report(line, Severity::Error, message),
                }
            }
        }
    }
    let unfinished = heads.first().map(|&(line, head)| (line, format!("`{head}` has no signature")));
    findings.extend(unfinished.map(|(line, message)| Finding { line, severity: Severity::Error, message }));
    (entries, findings)
}

/// The words that `a{b,c}d` stands for.
fn expand(pattern: &str) -> Outcome<Vec<String>> {
    let mut parts = pattern.split('{');
    let mut words = vec![parts.next().unwrap_or_default().to_owned()];
    for part in parts {
        let (choices, rest) = part.split_once('}').ok_or_else(|| format!("a `{{` in `{pattern}` is not closed"))?;
        if words.len() * choices.split(',').count() > MAX_NAMES {
            return Err(format!("`{pattern}` stands for more than {MAX_NAMES} names"));
        }
        words =
            words.iter().flat_map(|word| choices.split(',').map(move |choice| [word, choice, rest].concat())).collect();
    }
    Ok(words)
}

/// The name that `identifier`, `identifier=name` or `dotted.name` gives.
fn name(head: &str, mangling: Mangling, note: impl FnOnce(String)) -> Outcome<Arc<str>> {
    let default = |identifier: &str| format!("llvm.{}", identifier.replace('_', "."));
    let name = match head.split_once('=') {
        Some((identifier, name)) => {
            if name == default(identifier) {
                note(format!("`{name}` is the default name of `{identifier}`, so it need not be given"));
            }
            name.to_owned()
        }
        None if head.contains('.') || mangling == Mangling::OpenCl => head.to_owned(),
        None => default(head),
    };
    let is_word =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte));
    if !name.split('.').all(is_word) {
        return Err(format!("`{name}` is not a name: it needs letters, digits, `_` or `$` on both sides of each dot"));
    }
    Ok(name.into())
}

/// Reads what follows the first `(` of an entry.
fn family(text: &str) -> Outcome<Family> {
    let (signature, attributes) = text.split_once(';').unwrap_or((text, ""));
    let (parameters, results) = signature.split_once("->").unwrap_or((signature, ""));
    let parameters = parameters.trim_end().strip_suffix(')').ok_or("expected `)` after the parameters")?;
    let mut family = Family {
        parameters: repeated(parameters, parameter, "parameters", MAX_PARAMETERS)?,
        results: repeated(results, rule, "results", MAX_RESULTS)?,
        behaviour: Behaviour::default(),
        mangling: Mangling::None,
    };
    let rules = || family.results.iter().copied().chain(family.parameters.iter().map(|parameter| parameter.rule));
    let uses = |letter| rules().filter(move |rule| rule.letter() == Some(letter));
    let letters = rules().filter_map(Rule::letter).max().map_or(0, |last| last + 1);
    if let Some(letter) =
        (0..letters).find(|&at| uses(at).filter(|rule| matches!(rule, Rule::Overload(..))).count() != 1)
    {
        return Err(format!("`{0}` needs its class exactly once, as in `{0}=ints`", LETTERS[letter]));
    }
    family.mangling = if letters > 0 { Mangling::Suffixes } else { Mangling::None };
    family.behaviour.never_unwinds = true;
    let mut rest = attributes.trim();
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.find([' ', '\t', '(']).unwrap_or(rest.len()));
        let (argument, after) =
            after.strip_prefix('(').map_or(Some(("", after)), |open| open.split_once(')')).ok_or("expected `)`")?;
        attribute(&mut family, word, argument)?;
        rest = after.trim_start();
    }
    Ok(family)
}

/// Reads a list in which `item*3` stands for three.
fn repeated<T: Clone>(text: &str, read: fn(&str) -> Outcome<T>, what: &str, most: usize) -> Outcome<Vec<T>> {
    let mut runs = Vec::new();
    let mut total = 0usize;
    for item in text.split(',').filter(|_| !text.trim().is_empty()) {
        let (item, count) = item.split_once('*').unwrap_or((item, "1"));
        let count: usize = count.trim().parse().map_err(|_| format!("`{}` is not a count", count.trim()))?;
        total = total.saturating_add(count);
        runs.push(std::iter::repeat_n(read(item.trim())?, count));
    }
    if total > most {
        return Err(format!("an intrinsic has at most {most} {what}, and this one has {total}"));
    }
    Ok(runs.into_iter().flatten().collect())
}

fn rule(text: &str) -> Outcome<Rule> {
    Rule::read(text)
        .ok_or_else(|| format!("`{text}` is not a type such as `i32`, `v2f16`, `p3`, `T=ints` or `elem(T)`"))
}

fn parameter(text: &str) -> Outcome<Parameter> {
    let Some(text) = text.strip_prefix("const ") else { return Ok(Parameter { rule: rule(text)?, immediate: None }) };
    let (name, text) = text.split_once(':').map_or((None, text), |(name, text)| (Some(word(name)), text));
    let (ty, values) = match text.split_once(" in ") {
        None => (text, Values::Any),
        Some((ty, values)) if values.contains("..") => {
            (ty, bounds(values).map(|(least, most)| Values::Between(least, most))?)
        }
        Some((ty, words)) => (ty, Values::Named(words.split('|').map(word).collect::<Outcome<_>>()?)),
    };
    let rule = rule(ty.trim())?;
    if !matches!(rule, Rule::Scalar(Scalar::Int(_))) {
        return Err(format!("an immediate is an integer of a fixed width, not `{rule}`"));
    }
    Ok(Parameter { rule, immediate: Some(Immediate { name: name.transpose()?, values }) })
}

/// A name that can stand in a comment of LLVM IR.
fn word(text: &str) -> Outcome<String> {
    let text = text.trim();
    let is_word = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    if is_word { Ok(text.into()) } else { Err(format!("`{text}` is not a word of letters, digits, `_` and `.`")) }
}

fn bounds(text: &str) -> Outcome<(i64, i64)> {
    let ends = text.split_once("..=").and_then(|(least, most)| least.trim().parse().ok().zip(most.trim().parse().ok()));
    ends.filter(|(least, most)| least <= most)
        .ok_or_else(|| format!("`{}` is not a range such as `0..=31`", text.trim()))
}

fn attribute(family: &mut Family, word: &str, argument: &str) -> Outcome<()> {
    let known = &mut family.behaviour;
    match (word, argument) {
        ("opencl", "") => family.mangling = Mangling::OpenCl,
        ("pure", "") => (known.memory, known.is_speculatable, known.will_return) = (MemoryEffects::NONE, true, true),
        ("convergent", "") => known.is_convergent = true,
        ("speculatable", "") => known.is_speculatable = true,
        ("willreturn", "") => known.will_return = true,
        ("nocreateundeforpoison", "") => known.never_makes_poison = true,
        ("memory", _) => known.memory = memory(argument)?,
        ("range", _) => {
            known.range = Some(bounds(argument)?);
            match family.results[..] {
                [Rule::Scalar(Scalar::Int(width)) | Rule::Vector(_, Scalar::Int(width))]
                    if known.range_at(width).is_none() =>
                {
                    return Err(format!("`range({argument})` does not fit within an `i{width}` with values to spare"));
                }
                [Rule::Scalar(Scalar::Int(_)) | Rule::Vector(_, Scalar::Int(_))] => {}
                [Rule::Overload(_, Class::Ints) | Rule::Same(_) | Rule::Element(_)] => {}
                _ => return Err("a range needs one result, which is an integer".into()),
            }
        }
        _ => {
            return Err(format!(
                "`{word}` is not one of pure, memory(...), range(...), convergent, speculatable, willreturn, \
                 nocreateundeforpoison and opencl"
            ));
        }
    }
    Ok(())
}

/// Reads LLVM's `read, argmem: readwrite`, where an access with no location holds for those that are not named.
fn memory(text: &str) -> Outcome<MemoryEffects> {
    let mut default = Effects::empty();
    let mut accesses = [None; MemoryLocation::ALL.len()];
    for item in text.split(',') {
        let (place, access) = item.split_once(':').map_or((None, item), |(place, access)| (Some(place.trim()), access));
        let access = match access.trim() {
            "none" => Effects::empty(),
            "read" => Effects::READ,
            "write" => Effects::WRITE,
            "readwrite" => Effects::READ | Effects::WRITE,
            other => return Err(format!("`{other}` is not one of none, read, write and readwrite")),
        };
        match place.map(|place| LOCATIONS.iter().find(|known| known.0 == place).ok_or(place)) {
            None => default = access,
            Some(Ok(&(_, location))) => accesses[location as usize] = Some(access),
            Some(Err(place)) => {
                return Err(format!("`{place}` is not one of {}", LOCATIONS.map(|known| known.0).join(", ")));
            }
        }
    }
    let access = |location| accesses[location as usize].unwrap_or(default);
    Ok(MemoryLocation::ALL.iter().fold(MemoryEffects::NONE, |all, &location| all.with(location, access(location))))
}
