//! Reading the Itanium names of OpenCL's builtins.

use laneflow_ir::{Context, Type};

fn take_number(text: &mut &str) -> Option<usize> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    *text = rest;
    digits.parse().ok()
}

/// Takes a length and that many bytes.
fn take_name<'a>(text: &mut &'a str) -> Option<&'a str> {
    let length = take_number(text)?;
    let (name, rest) = text.split_at_checked(length)?;
    *text = rest;
    Some(name)
}

fn eat(text: &mut &str, prefix: &str) -> bool {
    text.strip_prefix(prefix).inspect(|rest| *text = rest).is_some()
}

/// The function's own name, and the codes of its parameters. A symbol that is not mangled has none.
pub fn split(symbol: &str) -> (&str, &str) {
    let parts = symbol.strip_prefix("_Z").and_then(|mut rest| Some((take_name(&mut rest)?, rest)));
    parts.unwrap_or((symbol, ""))
}

/// What each parameter points to, or is if it is no pointer, as far as the codes are understood. `void` is bytes.
pub(super) fn pointees(cx: &Context, symbol: &str) -> Vec<Type> {
    let mut codes = split(symbol).1;
    let mut earlier = Vec::new();
    std::iter::from_fn(|| take_parameter(cx, &mut codes, &mut earlier)).collect()
}

/// `earlier` has an entry for each compound type so far, which a later `S_` or `S0_` may repeat.
fn take_parameter(cx: &Context, codes: &mut &str, earlier: &mut Vec<Type>) -> Option<Type> {
    let is_pointer = eat(codes, "P");
    let unqualified = codes.len();
    while eat(codes, "K") || eat(codes, "V") || eat(codes, "U") && take_name(codes).is_some() {}
    let compounds = usize::from(is_pointer) + usize::from(codes.len() < unqualified);
    let ty = if eat(codes, "S") {
        let (digits, rest) = codes.split_once('_')?;
        *codes = rest;
        *earlier.get(usize::from_str_radix(digits, 36).map_or(0, |number| number.saturating_add(1)))?
    } else if eat(codes, "Dv") {
        let length = take_number(codes).filter(|length| (1..=16).contains(length) && eat(codes, "_"))?;
        *earlier.push_mut(cx.vector_type(&[length as i64], take_scalar(codes)?))
    } else {
        take_scalar(codes)?
    };
    earlier.extend(std::iter::repeat_n(ty, compounds));
    Some(ty)
}

fn take_scalar(codes: &mut &str) -> Option<Type> {
    if eat(codes, "Dh") {
        return Some(Type::F16);
    }
    let (code, rest) = codes.split_at_checked(1)?;
    *codes = rest;
    Some(match code {
        "v" | "b" | "a" | "c" | "h" => Type::I8,
        "s" | "t" => Type::I16,
        "i" | "j" => Type::I32,
        "l" | "m" => Type::I64,
        "f" => Type::F32,
        "d" => Type::F64,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substitutions_repeat_earlier_types() {
        let cx = Context::new();
        let pair = cx.vector_type(&[2], Type::I32);
        assert_eq!(pointees(&cx, "_Z1fPU3AS1viDv2_iPt"), [Type::I8, Type::I32, pair, Type::I16]);
        assert_eq!(pointees(&cx, "_Z1fDv2_iPU3AS1KDhS1_PS_"), [pair, Type::F16, Type::F16, pair]);
        assert_eq!(split("_Z99f"), ("_Z99f", ""));
    }
}
