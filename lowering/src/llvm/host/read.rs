//! Reading a file of LLVM IR, and placing its instructions and errors in the source.

use laneflow_ir::{Context, Diagnostic, ErrorKind, Loc, Result, Source};

use super::{Function, Program, listing, snapshot};
use crate::llvm::job::{self, Isolation, parse, verify};

/// What LLVM calls the file in its messages.
const BUFFER: &str = "input";
/// LLVM's parser recurses into brackets, and the overflow of its stack would name no place.
const MAX_NESTING: usize = 10_000;

impl Program {
    /// Whether a file starts like LLVM bitcode, bare or wrapped.
    pub fn is_bitcode(bytes: &[u8]) -> bool {
        bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B")
    }

    /// Reads and verifies LLVM IR, as text or bitcode. The text, or the bitcode's disassembly, becomes a source of `cx`.
    pub fn read(cx: &Context, name: &str, bytes: &[u8]) -> Result<Self> {
        let source = (!Self::is_bitcode(bytes)).then(|| cx.add_source(name, String::from_utf8_lossy(bytes)));
        let source = source.transpose()?;
        source.map_or(Ok(()), check_nesting)?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let refuse = |complaint: String| diagnose(name, source, &complaint);
        // LLVM's readers trust much of a file, so a child tries it first.
        let is_tried = Isolation::applies(cx, || false);
        if is_tried {
            job::run(true, |llvm| verify(&parse(llvm, bytes, BUFFER)?).map(|()| String::new()))?.map_err(refuse)?;
        }
        let outcome = job::run_here(|llvm| {
            let module = parse(llvm, bytes, BUFFER)?;
            if !is_tried {
                verify(&module)?;
            }
            let text = module.print_to_string().to_string_lossy().into_owned();
            Ok((snapshot::functions(&module, &text)?, text))
        });
        let (mut functions, text) = outcome?.map_err(refuse)?;
        if !source.is_some_and(|source| locate(&mut functions, source)) {
            locate(&mut functions, cx.add_source(format!("{name} (as LLVM prints it)"), text)?);
        }
        Ok(Self { functions })
    }
}

fn check_nesting(source: &Source) -> Result<()> {
    // The character that ends the string or the comment that is open.
    let mut depth = 0usize;
    let mut skip_to = None;
    for (offset, byte) in source.text().bytes().enumerate() {
        match (skip_to, byte) {
            (Some(end), _) => skip_to = (byte != end).then_some(end),
            (_, b'"') => skip_to = Some(b'"'),
            (_, b';') => skip_to = Some(b'\n'),
            (_, b')' | b']' | b'}' | b'>') => depth = depth.saturating_sub(1),
            (_, b'(' | b'[' | b'{' | b'<') if depth < MAX_NESTING => depth += 1,
            (_, b'(' | b'[' | b'{' | b'<') => {
                return Err(Diagnostic::error(source.pos(offset), format!("brackets nest deeper than {MAX_NESTING}")));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The place of a part of a source's text.
fn place(source: &Source, part: &str) -> Loc {
    source.pos(part.as_ptr().addr() - source.text().as_ptr().addr()).into()
}

/// Gives each function and instruction its place, if the source has one instruction to a line.
fn locate(functions: &mut [Function], source: &Source) -> bool {
    let mut listed = listing::functions(source.text());
    listed.retain(|listed| !listed.instructions.is_empty());
    let counts = functions.iter().map(|function| function.lines.len()).filter(|&count| count > 0);
    if !counts.eq(listed.iter().map(|listed| listed.instructions.len())) {
        return false;
    }
    for (function, listed) in functions.iter_mut().filter(|function| !function.lines.is_empty()).zip(listed) {
        function.loc = Some(place(source, listed.header));
        respell(function, &listed);
        function.lines.iter_mut().zip(listed.instructions).for_each(|(line, text)| line.loc = place(source, text));
    }
    true
}

/// Takes quoted names from the source, since LLVM prints what is not ASCII as escapes.
fn respell(function: &mut Function, listed: &listing::Listed<'_>) {
    let parameters = listing::parameters(listed.header);
    for (position, value) in function.values[..function.defined_count].iter_mut().enumerate() {
        let parameter = || parameters.get(position).map(|text| listing::parameter_name(text));
        let name = value.line.map(|line| listing::result_name(listed.instructions[line])).or_else(parameter);
        if let Some(name) = name.filter(|name| name.starts_with("%\"") && name.ends_with('"')) {
            value.name = name.into();
        }
    }
}

/// The parser names a line and a column; the verifier quotes the instructions at fault.
fn diagnose(name: &str, source: Option<&Source>, message: &str) -> Diagnostic {
    let first_line = message.lines().next().unwrap_or_default();
    let (position, complaint) = first_line.split_once(": error: ").unwrap_or(("", first_line));
    let Some(source) = source else {
        let message = format!("cannot read the bitcode in `{name}`: {complaint}");
        return Diagnostic::error(Loc::UNKNOWN, message).with_kind(ErrorKind::Syntax);
    };
    let named = || {
        let mut numbers = position.strip_prefix(BUFFER)?.split(':').skip(1).map(|number| number.parse::<usize>().ok());
        let line = numbers.next()??;
        let column = numbers.next()??;
        let start: usize = source.text().split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
        Some(source.text().floor_char_boundary(start + column.saturating_sub(1)))
    };
    let quoted = || {
        let quotes = message.lines().skip(1).map(str::trim).filter(|quote| !quote.is_empty());
        quotes.take(2).filter_map(|quote| source.text().find(quote)).last()
    };
    let kind = if position.is_empty() { ErrorKind::Invalid } else { ErrorKind::Syntax };
    let offset = named().or_else(quoted).unwrap_or(0);
    Diagnostic::error(source.pos(offset), format!("invalid LLVM IR: {complaint}")).with_kind(kind)
}
