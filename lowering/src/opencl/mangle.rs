//! The Itanium names of OpenCL's overloaded builtins.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{Context, Type};

/// The OpenCL C type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    /// A number or a vector of them; integers are signed.
    Signed(Type),
    /// An unsigned integer or a vector of them.
    Unsigned(Type),
    /// A pointer.
    Pointer {
        /// The address space.
        space: u32,
        /// The letter that mangles the type.
        pointee: char,
        /// Whether that is `const`.
        is_const: bool,
    },
}

impl Param {
    /// A pointer of type `pointer` to unsigned integers of type `element`, or to `void` for `none`.
    pub fn pointer(cx: &Context, pointer: Type, element: Type, is_const: bool) -> Self {
        Self::Pointer { space: llvm::address_space(cx, pointer).unwrap_or(0), pointee: code(element, true), is_const }
    }
}

fn code(ty: Type, unsigned: bool) -> char {
    let (signed_code, unsigned_code) = match ty {
        Type::I1 => ('b', 'b'),
        Type::I8 => ('c', 'h'),
        Type::I16 => ('s', 't'),
        Type::I32 => ('i', 'j'),
        Type::I64 => ('l', 'm'),
        Type::F16 => ('H', 'H'),
        Type::F32 => ('f', 'f'),
        Type::F64 => ('d', 'd'),
        _ => ('v', 'v'),
    };
    if unsigned { unsigned_code } else { signed_code }
}

/// The symbol of the overload of `name` with these parameters.
pub fn mangle(cx: &Context, name: &str, params: &[Param]) -> String {
    let mut symbol = format!("_Z{}{name}{}", name.len(), if params.is_empty() { "v" } else { "" });
    // A compound type that came before is named by its position here.
    let mut compounds: Vec<String> = Vec::new();
    for &param in params {
        let (prefixes, scalar) = match param {
            Param::Signed(ty) | Param::Unsigned(ty) => {
                let vector = cx.element_count(ty).map(|count| format!("Dv{count}_"));
                (Vec::from_iter(vector), code(cx.element(ty), matches!(param, Param::Unsigned(_))))
            }
            Param::Pointer { space, pointee, is_const } => {
                let space = if space == 0 { String::new() } else { format!("U3AS{space}") };
                let qualifiers = Some(space + if is_const { "K" } else { "" }).filter(|text| !text.is_empty());
                (qualifiers.into_iter().chain(["P".into()]).collect(), pointee)
            }
        };
        let mut spelled = if scalar == 'H' { "Dh".into() } else { scalar.to_string() };
        let mut written = spelled.clone();
        for prefix in prefixes {
            spelled.insert_str(0, &prefix);
            written = match compounds.iter().position(|earlier| *earlier == spelled) {
                Some(0) => "S_".into(),
                Some(position) => format!("S{}_", position - 1),
                None => {
                    compounds.push(spelled.clone());
                    prefix + &written
                }
            };
        }
        symbol.push_str(&written);
    }
    symbol
}

#[cfg(test)]
mod tests {
    use super::Param::{Pointer, Signed, Unsigned};
    use super::*;

    #[test]
    fn names_are_those_of_clang() {
        let cx = Context::new();
        let vector = |count, element| Signed(cx.vector_type(&[count], element));
        let shorts = vector(8, Type::I16);
        let ints = vector(8, Type::I32);
        let floats = vector(8, Type::F32);
        let global = |pointee, is_const| Pointer { space: 1, pointee, is_const };
        let private = Pointer { space: 0, pointee: 't', is_const: false };
        for (params, symbol) in [
            (&[][..], "_Z1fv"),
            (&[Signed(Type::F16), Signed(Type::F16), Unsigned(Type::I32)], "_Z1fDhDhj"),
            (&[shorts, ints, floats], "_Z1fDv8_sDv8_iDv8_f"),
            (&[shorts, ints, ints], "_Z1fDv8_sDv8_iS0_"),
            (&[floats, floats], "_Z1fDv8_fS_"),
            (&[global('v', false), vector(2, Type::I32), private], "_Z1fPU3AS1vDv2_iPt"),
            (&[global('j', true), global('j', true)], "_Z1fPU3AS1KjS0_"),
        ] {
            assert_eq!(mangle(&cx, "f", params), symbol);
        }
    }
}
