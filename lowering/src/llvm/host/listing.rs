//! Finds the lines of functions and instructions in LLVM's text.
//!
//! The C API cannot read a `range` attribute, and printing one instruction costs as much as numbering its whole
//! function. So the module is printed once, and both come from that text.

use laneflow_analysis::int::IntRange;

/// A `define` or `declare`. The lines are parts of the text, without the space around them.
pub(super) struct Listed<'t> {
    pub header: &'t str,
    /// The first line of each.
    pub instructions: Vec<&'t str>,
}

/// The functions of a module that has one instruction to a line.
pub(super) fn functions(text: &str) -> Vec<Listed<'_>> {
    const CONTINUATIONS: [&str; 6] = [";", "to label", "#dbg_", "catch ", "filter ", "uselistorder"];
    let mut functions = Vec::<Listed<'_>>::new();
    let mut in_body = false;
    let mut in_switch = false;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let first_word = split_outside_brackets(line, ' ').next().unwrap_or(line);
        if !in_body && matches!(first_word, "define" | "declare") {
            functions.push(Listed { header: line, instructions: Vec::new() });
            in_body = first_word == "define";
        } else if in_switch {
            in_switch = !line.starts_with(']') && !line.ends_with(']');
        } else if first_word == "}" {
            in_body = false;
        } else if in_body
            && !first_word.ends_with(':')
            && first_word != "cleanup"
            && !CONTINUATIONS.iter().any(|start| line.starts_with(start))
        {
            in_switch = first_word == "switch" && !line.contains(']');
            functions.last_mut().into_iter().for_each(|function| function.instructions.push(line));
        }
    }
    functions
}

/// Splits at each `separator` that is outside quotes and brackets.
fn split_outside_brackets(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0i32;
    let mut quoted = false;
    text.split(move |c| {
        let splits = c == separator && depth == 0 && !quoted;
        match c {
            '"' => quoted = !quoted,
            '(' | '[' | '{' | '<' if !quoted => depth += 1,
            ')' | ']' | '}' | '>' if !quoted => depth -= 1,
            _ => {}
        }
        splits
    })
}

/// The name that an instruction defines.
pub(super) fn result_name(instruction: &str) -> &str {
    split_outside_brackets(instruction, ' ').next().unwrap_or(instruction)
}

/// The name of a parameter in a `define`.
pub(super) fn parameter_name(parameter: &str) -> &str {
    split_outside_brackets(parameter, ' ').last().unwrap_or(parameter)
}

/// The parameters of a `define`, each with its type and attributes.
pub(super) fn parameters(header: &str) -> Vec<&str> {
    let signature = split_outside_brackets(header, ' ').find(|word| word.starts_with('@')).unwrap_or_default();
    let name = split_outside_brackets(signature, '(').next().unwrap_or_default();
    let list = signature[name.len()..].strip_prefix('(').and_then(|list| list.strip_suffix(')'));
    list.map_or_else(Vec::new, |list| split_outside_brackets(list, ',').map(str::trim).collect())
}

/// The `range` attribute of a parameter, or of the result of a call or a function.
pub(super) fn range_attribute(text: &str, width: u32) -> Option<IntRange> {
    let attribute =
        split_outside_brackets(text, ' ').find_map(|word| word.strip_prefix("range(")?.strip_suffix(')'))?;
    let (start, end) = attribute.split_once(' ')?.1.split_once(", ")?;
    let [start, end] = [start, end].map(|bound| bound.parse::<i128>().ok().map(|bound| bound as u64));
    Some(IntRange::from_half_open(start?, end?, width))
}
