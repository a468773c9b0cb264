//! Naming the immediates of calls in the text of LLVM IR.

use super::Registry;
use super::entry::{Immediate, Values};

impl Registry {
    /// LLVM IR as LLVM prints it, with a comment such as `/* kind=tf32 */` before each named immediate of a call.
    pub fn name_immediates(&self, ir: &str) -> String {
        let mut out = String::with_capacity(ir.len());
        for line in ir.split_inclusive('\n') {
            out.push_str(self.annotated_call(line).as_deref().unwrap_or(line));
        }
        out
    }

    fn annotated_call(&self, line: &str) -> Option<String> {
        let (before, callee) = line.split_once('@').filter(|(before, _)| before.starts_with(' '))?;
        let (symbol, mut rest) =
            callee.split_once('(').filter(|_| before.contains(" call ") && !before.contains('"'))?;
        let mut out = line[..line.len() - rest.len()].to_owned();
        for parameter in &self.find(symbol)?.family.parameters {
            let (argument, after) = rest.split_at(argument_length(rest)?);
            match &parameter.immediate {
                Some(immediate @ Immediate { name: Some(name), .. }) => {
                    // LLVM comments on a few itself.
                    let argument = argument.rsplit("*/ ").next()?;
                    out += &format!("/* {name}={} */ {argument}", value_name(immediate, argument).unwrap_or_default());
                }
                _ => out.push_str(argument),
            }
            rest = after.strip_prefix(", ").inspect(|_| out.push_str(", ")).unwrap_or(after);
        }
        Some(out + rest)
    }
}

/// The word for the number that ends an argument. Without one, the number speaks for itself.
fn value_name<'a>(immediate: &'a Immediate, argument: &str) -> Option<&'a str> {
    let Values::Named(words) = &immediate.values else { return None };
    let number = match argument.rsplit(' ').next()? {
        "false" => 0,
        "true" => 1,
        digits => digits.parse().ok()?,
    };
    words.get(number).map(String::as_str)
}

/// Where the comma or parenthesis is that ends the first argument.
fn argument_length(arguments: &str) -> Option<usize> {
    let mut depth = 0u32;
    let mut is_quoted = false;
    arguments.bytes().position(|byte| {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b',' | b')' if depth == 0 => return true,
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    })
}
