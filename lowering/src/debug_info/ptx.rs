//! File names in PTX.
//!
//! `ptxas` takes only ASCII, even in a comment, and ends a string at any `"`, even after a backslash. LLVM writes
//! names in `.file` with C's escapes, `\"` among them, and in comments as they are.

use std::fmt::Write;

/// LLVM's assembly, with an octal escape for each byte of a file name that `ptxas` would refuse.
pub(crate) fn escape_names(assembly: &[u8]) -> String {
    let mut out = String::with_capacity(assembly.len());
    for line in assembly.split_inclusive(|&byte| byte == b'\n') {
        let names_file = line.starts_with(b"\t.file\t");
        let mut is_escaped = false;
        for (position, &byte) in line.iter().enumerate() {
            match byte {
                b'"' if is_escaped => out.push_str("042"),
                b' '..=b'~' | b'\t' | b'\n' => out.push(byte.into()),
                b'\r' if line[position..] == *b"\r\n" => out.push('\r'),
                _ => _ = write!(out, "\\{byte:03o}"),
            }
            is_escaped = names_file && byte == b'\\' && !is_escaped;
        }
    }
    out
}
