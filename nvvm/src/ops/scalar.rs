//! What one thread computes on its own: byte permutations, small dot products, and inline PTX.

use laneflow_ir::row::{Prop, Traits, Values};
use laneflow_ir::{Attr, OpDef, OpRef, Result, Type, Value, families};

use crate::assembly::Assembly;
use crate::attrs::*;
use crate::query::Query;
use crate::{Argument, Instruction};

const DOT: OpDef = OpDef::new(
    "a: vector, b: vector, c: i32 -> res: i32",
    "$a $a_type `,` $b $b_type `,` $c attr-dict `:` type($a) `,` type($b)",
)
.pure();
const A_SIGN: Prop = Prop::case("a_type", &DOT_SIGN);
const B_SIGN: Prop = Prop::case("b_type", &DOT_SIGN);

families! {
    /// A piece of PTX.
    struct InlinePtx(
        read_only: Values = "any*",
        read_write: Values = "any*",
        predicate: Option<Value> = "i1?",
    ) -> "write_only: any*" for INLINE_PTX;
        required { code: Attr = Prop::string("ptxCode") }
}

instructions! {
    /// An approximate reciprocal that flushes subnormal numbers.
    RCP_APPROX_FTZ = "nvvm.rcp.approx.ftz.f" OpDef::new("arg: f32 -> res: f32", "$arg attr-dict `:` type($res)").pure()
        => |op| Ok(Instruction::direct(op, "rcp.approx.ftz.f"));
    /// Picks four bytes of one or two words.
    PRMT = "nvvm.prmt"
        OpDef::new("lo: i32, hi: i32?, selector: i32 -> res: i32", "$mode $selector `,` $lo (`,` $hi^)? attr-dict `:` type($res)")
        .props(&[Prop::case("mode", &PERMUTE_MODE)])
        .pure() => permute;
    /// Adds the products of four pairs of bytes to `c`.
    DOT_ACCUMULATE_4WAY = "nvvm.dot.accumulate.4way" DOT.props(&[A_SIGN, B_SIGN]) => |op| dot(op, 4, Type::I8);
    /// Adds the products of two 16-bit integers and the low or high two bytes of `b` to `c`.
    DOT_ACCUMULATE_2WAY = "nvvm.dot.accumulate.2way" DOT.props(&[A_SIGN, B_SIGN, Prop::int("b_hi", Type::I1)])
        => |op| dot(op, 2, Type::I16);
    /// PTX, in which `{$r0}` is the first `ro` operand, `{$rw0}` the first `rw` one and `{$w0}` the first result.
    INLINE_PTX = "nvvm.inline_ptx" InlinePtx::row(
            "$ptxCode (`ro` `(` $read_only^ `:` type($read_only) `)`)? (`rw` `(` $read_write^ `:` type($read_write) `)`)? \
             (`,` `predicate` `=` $predicate^)? attr-dict (`->` type($write_only)^)?",
        )
        .with(Traits::CONVERGENT) => inline;
}

fn permute(op: OpRef<'_>) -> Result<Instruction> {
    let mode = op.word("mode");
    let takes_two = matches!(mode, "default" | "f4e" | "b4e");
    op.ensure(op.has("hi") == takes_two, "has a second word exactly in the modes default, f4e and b4e")?;
    Ok(Instruction::direct(op, if mode == "default" { "prmt".into() } else { format!("prmt.{mode}") }))
}

fn dot(op: OpRef<'_>, ways: i64, element: Type) -> Result<Instruction> {
    op.expect_vector("a", ways, element)?;
    op.expect_vector("b", 4, Type::I8)?;
    let call = Instruction::call(format!("idp{ways}a.{}.{}", &op.word("a_type")[..1], &op.word("b_type")[..1]));
    let half = (ways == 2).then(|| Argument::Int(op.is_on("b_hi").into(), Type::I1));
    Ok(call.with(["a", "b"].map(|group| Argument::Cast(op.one(group), Type::I32))).with(half).values(op.group("c")))
}

fn inline(op: OpRef<'_>) -> Result<Instruction> {
    let updated = op.group("read_write");
    let read = op.group("read_only");
    let mut assembly = Assembly::new(op);
    assembly.write(&op.body.types(updated.iter().copied().chain(op.results())))?;
    read.iter().try_for_each(|&value| assembly.read_number(value).map(drop))?;
    assembly.tie(updated.iter().copied().map(Argument::Value));
    let code = op.text(InlinePtx::code).ok_or_else(|| op.error("needs its PTX"))?;
    let places = [("rw", updated.len()), ("w", op.results().len()), ("r", read.len())];
    let text = number_places(op, code, places)?;
    Ok(Instruction { updates: updated.to_vec(), ..assembly.finish(&text)? })
}

/// Writes `{$r0}` and `%0` as LLVM's `$0`. The kinds of place are numbered in the order given.
fn number_places(op: OpRef<'_>, mut rest: &str, kinds: [(&str, usize); 3]) -> Result<String> {
    let place = |name: &str| {
        let (kind, index) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let position = kinds.iter().position(|known| known.0 == kind)?;
        let index = index.parse::<usize>().ok()?;
        Some((index < kinds[position].1).then(|| kinds[..position].iter().map(|kind| kind.1).sum::<usize>() + index))
    };
    let mut text = String::new();
    while let Some(first) = rest.chars().next() {
        let named = rest.strip_prefix("{$").and_then(|inner| inner.split_once('}'));
        if let Some((number, name, after)) = named.and_then(|(name, after)| Some((place(name)?, name, after))) {
            text += &format!("${}", number.ok_or_else(|| op.error(format_args!("has no operand for `{{${name}}}`")))?);
            rest = after;
        } else {
            rest = &rest[first.len_utf8()..];
            text.push(if first == '%' && rest.starts_with(|next: char| next.is_ascii_digit()) { '$' } else { first });
        }
    }
    Ok(text)
}
