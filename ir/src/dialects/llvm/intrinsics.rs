//! The `llvm.intr` ops. `llvm.intr.NAME` calls the intrinsic `llvm.NAME`.

use super::{FASTMATH_PROP, has_llvm_types};
use crate::flow::IntRange;
use crate::row::{Directive, Effects, Key, Lanes, Prop, Scalar, Slot};
use crate::text::{Draft, Parser, Printer};
use crate::{Attr, AttrKind, OpDef, OpRef, Result, Type, Value, families, ops};

families! {
    /// `llvm.intr.masked.load` and `llvm.intr.masked.gather`.
    struct MaskedRead(
        data: Value = "!llvm.ptr|vector",
        mask: Value = "bool(T)",
        pass_thru: Option<Value> = "T?",
    ) -> "res: T=vector";
        required { alignment: i64 = ALIGNMENT }
        flags { nontemporal = Prop::unit("nontemporal") }
    /// `llvm.intr.masked.store` and `llvm.intr.masked.scatter`.
    struct MaskedWrite(value: Value = "T=vector", data: Value = "!llvm.ptr|vector", mask: Value = "bool(T)") -> "";
        required { alignment: i64 = ALIGNMENT }
    /// `llvm.intr.dbg.declare` and `llvm.intr.dbg.value`.
    struct DebugVariable(value: Value = "any") -> "";
        required { var_info: Attr = Prop::custom("varInfo", "#llvm.di_local_variable") }
        optional { location_expr: Attr = Prop::custom("locationExpr", "#llvm.di_expression") }
    struct NoaliasScopeDecl() -> "" for INTR_EXPERIMENTAL_NOALIAS_SCOPE_DECL;
        required { scope: Attr = Prop::custom("scope", "#llvm.alias_scope") }
    struct DebugLabel() -> "" for INTR_DBG_LABEL;
        required { label: Attr = Prop::custom("label", "#llvm.di_label") }
}

/// A family that has only the generic form.
const fn generic(signature: &'static str) -> OpDef {
    OpDef::new(signature, "").verify(has_llvm_types)
}

const PURE_CALL: OpDef = generic("").syntax("`(` operands `)` attr-dict `:` functional-type(operands, results)").pure();
const FLOAT_UNARY: OpDef = PURE_CALL.typed("in: T=floats -> res: T").props(&[FASTMATH_PROP]);
const FLOAT_BINARY: OpDef = FLOAT_UNARY.typed("a: T=floats, b: T -> res: T");
const FLOAT_TERNARY: OpDef = FLOAT_UNARY.typed("a: T=floats, b: T, c: T -> res: T");
const FLOAT_AND_INT: OpDef = FLOAT_UNARY.typed("val: T=floats, power: ints -> res: T");
const INT_UNARY: OpDef = PURE_CALL.typed("in: T=ints -> res: T");
const INT_BINARY: OpDef = PURE_CALL.typed("a: T=ints, b: T -> res: T");
const THREE_WAY: OpDef = PURE_CALL.typed("a: T=ints, b: T -> res: ints").range(ordering_range);
/// Whether counting the zeros of 0 gives poison.
pub const IS_ZERO_POISON: Key<bool> = Key::new(Prop::int("is_zero_poison", Type::I1));
/// Whether the magnitude of the least integer is poison.
pub const IS_INT_MIN_POISON: Key<bool> = Key::new(Prop::int("is_int_min_poison", Type::I1));
const COUNT_ZEROS: OpDef = INT_UNARY.syntax("").props(&[IS_ZERO_POISON.prop()]);
const WITH_OVERFLOW: OpDef = generic("a: T=ints, b: T -> res: !llvm.struct").pure();
const INT_REDUCTION: OpDef = generic("in: T=vector -> res: elem(T)").pure();
const FLOAT_REDUCTION: OpDef = FLOAT_UNARY.typed("in: T=vector -> res: elem(T)");
const ORDERED_REDUCTION: OpDef = FLOAT_UNARY.typed("start_value: elem(T), input: T=vector -> res: elem(T)").syntax("");
const NULLARY: OpDef = OpDef::new("-> res: any", "attr-dict `:` type($res)");
const ON_POINTER: OpDef = OpDef::new("ptr: !llvm.ptr ->", "$ptr attr-dict `:` type($ptr)");

const ALIGNMENT: Prop = Prop::int("alignment", Type::I32);
const MASKED_READ: OpDef =
    MaskedRead::row("operands attr-dict `:` functional-type(operands, results)").effects(Effects::READ);
const MASKED_WRITE: OpDef =
    MaskedWrite::row("$value `,` $data `,` $mask attr-dict `:` type($value) `,` type($mask) `into` type($data)")
        .effects(Effects::WRITE);
const IS_VOLATILE: Prop = Prop::int("isVolatile", Type::I1);
const COPY: OpDef = generic("dst: !llvm.ptr, src: !llvm.ptr, len: int ->").props(&[IS_VOLATILE]);
const DEBUG_VARIABLE: OpDef =
    DebugVariable::row("qualified($varInfo) (qualified($locationExpr)^)? `=` $value `:` type($value) attr-dict");

ops! {
    pub(super) INTRINSIC_OPS;
    INTR_FABS = "llvm.intr.fabs" FLOAT_UNARY.computes(Scalar::AbsF);
    INTR_CEIL = "llvm.intr.ceil" FLOAT_UNARY.computes(Scalar::Ceil);
    INTR_FLOOR = "llvm.intr.floor" FLOAT_UNARY.computes(Scalar::Floor);
    INTR_ROUND = "llvm.intr.round" FLOAT_UNARY.computes(Scalar::Round);
    INTR_ROUNDEVEN = "llvm.intr.roundeven" FLOAT_UNARY.computes(Scalar::RoundEven);
    INTR_TRUNC = "llvm.intr.trunc" FLOAT_UNARY.computes(Scalar::Trunc);
    INTR_RINT = "llvm.intr.rint" FLOAT_UNARY;
    INTR_NEARBYINT = "llvm.intr.nearbyint" FLOAT_UNARY;
    INTR_SQRT = "llvm.intr.sqrt" FLOAT_UNARY.computes(Scalar::Sqrt);
    INTR_EXP = "llvm.intr.exp" FLOAT_UNARY.computes(Scalar::Exp);
    INTR_EXP2 = "llvm.intr.exp2" FLOAT_UNARY.computes(Scalar::Exp2);
    INTR_EXP10 = "llvm.intr.exp10" FLOAT_UNARY;
    INTR_LOG = "llvm.intr.log" FLOAT_UNARY.computes(Scalar::Log);
    INTR_LOG2 = "llvm.intr.log2" FLOAT_UNARY.computes(Scalar::Log2);
    INTR_LOG10 = "llvm.intr.log10" FLOAT_UNARY.computes(Scalar::Log10);
    INTR_SIN = "llvm.intr.sin" FLOAT_UNARY.computes(Scalar::Sin);
    INTR_COS = "llvm.intr.cos" FLOAT_UNARY.computes(Scalar::Cos);
    INTR_TAN = "llvm.intr.tan" FLOAT_UNARY.computes(Scalar::Tan);
    INTR_ASIN = "llvm.intr.asin" FLOAT_UNARY.computes(Scalar::Asin);
    INTR_ACOS = "llvm.intr.acos" FLOAT_UNARY.computes(Scalar::Acos);
    INTR_ATAN = "llvm.intr.atan" FLOAT_UNARY.computes(Scalar::Atan);
    INTR_SINH = "llvm.intr.sinh" FLOAT_UNARY.computes(Scalar::Sinh);
    INTR_COSH = "llvm.intr.cosh" FLOAT_UNARY.computes(Scalar::Cosh);
    INTR_TANH = "llvm.intr.tanh" FLOAT_UNARY.computes(Scalar::Tanh);
    INTR_COPYSIGN = "llvm.intr.copysign" FLOAT_BINARY.computes(Scalar::CopySign);
    INTR_MAXNUM = "llvm.intr.maxnum" FLOAT_BINARY.computes(Scalar::MaxNum);
    INTR_MINNUM = "llvm.intr.minnum" FLOAT_BINARY.computes(Scalar::MinNum);
    INTR_MAXIMUM = "llvm.intr.maximum" FLOAT_BINARY.computes(Scalar::Maximum);
    INTR_MINIMUM = "llvm.intr.minimum" FLOAT_BINARY.computes(Scalar::Minimum);
    INTR_POW = "llvm.intr.pow" FLOAT_BINARY.computes(Scalar::Pow);
    INTR_ATAN2 = "llvm.intr.atan2" FLOAT_BINARY.computes(Scalar::Atan2);
    INTR_FMA = "llvm.intr.fma" FLOAT_TERNARY.computes(Scalar::Fma);
    INTR_FMULADD = "llvm.intr.fmuladd" FLOAT_TERNARY;
    INTR_POWI = "llvm.intr.powi" FLOAT_AND_INT;
    INTR_LDEXP = "llvm.intr.ldexp" FLOAT_AND_INT;
    INTR_FREXP = "llvm.intr.frexp" FLOAT_UNARY.typed("val: floats -> res: !llvm.struct");
    INTR_SINCOS = "llvm.intr.sincos" FLOAT_UNARY.typed("val: floats -> res: !llvm.struct");
    INTR_LRINT = "llvm.intr.lrint" PURE_CALL.typed("val: floats -> res: ints");
    INTR_LLRINT = "llvm.intr.llrint" PURE_CALL.typed("val: floats -> res: ints");
    INTR_LROUND = "llvm.intr.lround" PURE_CALL.typed("val: floats -> res: ints");
    INTR_LLROUND = "llvm.intr.llround" PURE_CALL.typed("val: floats -> res: ints");
    INTR_IS_FPCLASS = "llvm.intr.is.fpclass" generic("in: T=floats -> res: bool(T)").props(&[Prop::int("bit", Type::I32)]).pure();

    INTR_CTPOP = "llvm.intr.ctpop" INT_UNARY.computes(Scalar::CountOnes);
    INTR_BITREVERSE = "llvm.intr.bitreverse" INT_UNARY;
    INTR_BSWAP = "llvm.intr.bswap" INT_UNARY;
    INTR_SMAX = "llvm.intr.smax" INT_BINARY.computes(Scalar::MaxS);
    INTR_SMIN = "llvm.intr.smin" INT_BINARY.computes(Scalar::MinS);
    INTR_UMAX = "llvm.intr.umax" INT_BINARY.computes(Scalar::MaxU);
    INTR_UMIN = "llvm.intr.umin" INT_BINARY.computes(Scalar::MinU);
    INTR_SADD_SAT = "llvm.intr.sadd.sat" INT_BINARY;
    INTR_UADD_SAT = "llvm.intr.uadd.sat" INT_BINARY;
    INTR_SSUB_SAT = "llvm.intr.ssub.sat" INT_BINARY;
    INTR_USUB_SAT = "llvm.intr.usub.sat" INT_BINARY;
    INTR_SSHL_SAT = "llvm.intr.sshl.sat" INT_BINARY;
    INTR_USHL_SAT = "llvm.intr.ushl.sat" INT_BINARY;
    INTR_FSHL = "llvm.intr.fshl" PURE_CALL.typed("a: T=ints, b: T, c: T -> res: T");
    INTR_FSHR = "llvm.intr.fshr" PURE_CALL.typed("a: T=ints, b: T, c: T -> res: T");
    INTR_SCMP = "llvm.intr.scmp" THREE_WAY;
    INTR_UCMP = "llvm.intr.ucmp" THREE_WAY;
    INTR_ABS = "llvm.intr.abs" INT_UNARY.syntax("").props(&[IS_INT_MIN_POISON.prop()]).computes(Scalar::AbsI);
    INTR_CTLZ = "llvm.intr.ctlz" COUNT_ZEROS.computes(Scalar::LeadingZeros);
    INTR_CTTZ = "llvm.intr.cttz" COUNT_ZEROS.computes(Scalar::TrailingZeros);
    INTR_SADD_WITH_OVERFLOW = "llvm.intr.sadd.with.overflow" WITH_OVERFLOW;
    INTR_UADD_WITH_OVERFLOW = "llvm.intr.uadd.with.overflow" WITH_OVERFLOW;
    INTR_SSUB_WITH_OVERFLOW = "llvm.intr.ssub.with.overflow" WITH_OVERFLOW;
    INTR_USUB_WITH_OVERFLOW = "llvm.intr.usub.with.overflow" WITH_OVERFLOW;
    INTR_SMUL_WITH_OVERFLOW = "llvm.intr.smul.with.overflow" WITH_OVERFLOW;
    INTR_UMUL_WITH_OVERFLOW = "llvm.intr.umul.with.overflow" WITH_OVERFLOW;

    INTR_VECTOR_REDUCE_ADD = "llvm.intr.vector.reduce.add" INT_REDUCTION;
    INTR_VECTOR_REDUCE_MUL = "llvm.intr.vector.reduce.mul" INT_REDUCTION;
    INTR_VECTOR_REDUCE_AND = "llvm.intr.vector.reduce.and" INT_REDUCTION;
    INTR_VECTOR_REDUCE_OR = "llvm.intr.vector.reduce.or" INT_REDUCTION;
    INTR_VECTOR_REDUCE_XOR = "llvm.intr.vector.reduce.xor" INT_REDUCTION;
    INTR_VECTOR_REDUCE_SMAX = "llvm.intr.vector.reduce.smax" INT_REDUCTION;
    INTR_VECTOR_REDUCE_SMIN = "llvm.intr.vector.reduce.smin" INT_REDUCTION;
    INTR_VECTOR_REDUCE_UMAX = "llvm.intr.vector.reduce.umax" INT_REDUCTION;
    INTR_VECTOR_REDUCE_UMIN = "llvm.intr.vector.reduce.umin" INT_REDUCTION;
    INTR_VECTOR_REDUCE_FMAX = "llvm.intr.vector.reduce.fmax" FLOAT_REDUCTION;
    INTR_VECTOR_REDUCE_FMIN = "llvm.intr.vector.reduce.fmin" FLOAT_REDUCTION;
    INTR_VECTOR_REDUCE_FMAXIMUM = "llvm.intr.vector.reduce.fmaximum" FLOAT_REDUCTION;
    INTR_VECTOR_REDUCE_FMINIMUM = "llvm.intr.vector.reduce.fminimum" FLOAT_REDUCTION;
    INTR_VECTOR_REDUCE_FADD = "llvm.intr.vector.reduce.fadd" ORDERED_REDUCTION;
    INTR_VECTOR_REDUCE_FMUL = "llvm.intr.vector.reduce.fmul" ORDERED_REDUCTION;
    INTR_VECTOR_EXTRACT = "llvm.intr.vector.extract" OpDef::new("srcvec: vector -> res: vector", "$srcvec `[` $pos `]` attr-dict `:` type($res) `from` type($srcvec)")
        .props(&[Prop::int("pos", Type::I64)]).pure();
    INTR_VECTOR_INSERT = "llvm.intr.vector.insert" OpDef::new("dstvec: T=vector, srcvec: vector -> res: T", "$srcvec `,` $dstvec `[` $pos `]` attr-dict `:` type($srcvec) `into` type($res)")
        .props(&[Prop::int("pos", Type::I64)]).pure();
    INTR_VECTOR_INTERLEAVE2 = "llvm.intr.vector.interleave2" generic("vec1: T=vector, vec2: T -> res: vector").pure();
    INTR_VECTOR_DEINTERLEAVE2 = "llvm.intr.vector.deinterleave2" generic("vec: vector -> res: !llvm.struct").pure();
    INTR_STEPVECTOR = "llvm.intr.stepvector" NULLARY.pure().lanes(Lanes::Follows);
    INTR_VSCALE = "llvm.intr.vscale" generic("-> res: int").pure().lanes(Lanes::Follows);
    INTR_GET_ACTIVE_LANE_MASK = "llvm.intr.get.active.lane.mask" OpDef::new("base: T=int, n: T -> res: bools", "$base `,` $n attr-dict `:` type($base) `,` type($n) `to` type($res)")
        .pure();

    INTR_MASKED_LOAD = "llvm.intr.masked.load" MASKED_READ;
    INTR_MASKED_GATHER = "llvm.intr.masked.gather" MASKED_READ;
    INTR_MASKED_STORE = "llvm.intr.masked.store" MASKED_WRITE;
    INTR_MASKED_SCATTER = "llvm.intr.masked.scatter" MASKED_WRITE;
    INTR_MASKED_EXPANDLOAD = "llvm.intr.masked.expandload" generic("ptr: !llvm.ptr, mask: bools, passthru: T=vector -> res: T")
        .effects(Effects::READ);
    INTR_MASKED_COMPRESSSTORE = "llvm.intr.masked.compressstore" generic("value: vector, ptr: !llvm.ptr, mask: bools ->").effects(Effects::WRITE);
    INTR_MEMCPY = "llvm.intr.memcpy" COPY;
    INTR_MEMMOVE = "llvm.intr.memmove" COPY;
    INTR_MEMSET = "llvm.intr.memset" COPY.typed("dst: !llvm.ptr, val: i8, len: int ->");
    INTR_MEMCPY_INLINE = "llvm.intr.memcpy.inline" generic("dst: !llvm.ptr, src: !llvm.ptr ->").props(&[Prop::any("len"), IS_VOLATILE]);
    INTR_MEMSET_INLINE = "llvm.intr.memset.inline" generic("dst: !llvm.ptr, val: i8 ->").props(&[Prop::any("len"), IS_VOLATILE]);
    INTR_PREFETCH = "llvm.intr.prefetch" generic("addr: !llvm.ptr ->")
        .props(&[Prop::int("rw", Type::I32), Prop::int("hint", Type::I32), Prop::int("cache", Type::I32)]);
    INTR_LIFETIME_START = "llvm.intr.lifetime.start" ON_POINTER;
    INTR_LIFETIME_END = "llvm.intr.lifetime.end" ON_POINTER;
    INTR_STACKRESTORE = "llvm.intr.stackrestore" ON_POINTER;
    INTR_VASTART = "llvm.intr.vastart" ON_POINTER;
    INTR_VAEND = "llvm.intr.vaend" ON_POINTER;
    INTR_LAUNDER_INVARIANT_GROUP = "llvm.intr.launder.invariant.group" ON_POINTER.typed("ptr: T=!llvm.ptr -> res: T");
    INTR_STRIP_INVARIANT_GROUP = "llvm.intr.strip.invariant.group" ON_POINTER.typed("ptr: T=!llvm.ptr -> res: T");
    INTR_INVARIANT_START = "llvm.intr.invariant.start" OpDef::new("ptr: !llvm.ptr -> res: !llvm.ptr", "$size `,` $ptr attr-dict `:` type($ptr)")
        .props(&[Prop::int("size", Type::I64)]);
    INTR_INVARIANT_END = "llvm.intr.invariant.end" OpDef::new("start: !llvm.ptr, ptr: !llvm.ptr ->", "$start `,` $size `,` $ptr attr-dict `:` type($ptr)")
        .props(&[Prop::int("size", Type::I64)]);
    INTR_VACOPY = "llvm.intr.vacopy" OpDef::new("dest_list: !llvm.ptr, src_list: !llvm.ptr ->", "$src_list `to` $dest_list attr-dict `:` type(operands)");
    INTR_STACKSAVE = "llvm.intr.stacksave" NULLARY;
    INTR_PTRMASK = "llvm.intr.ptrmask" OpDef::new("ptr: T, mask: ints -> res: T", "$ptr `,` $mask attr-dict `:` functional-type(operands, results)")
        .pure();
    INTR_THREADLOCAL_ADDRESS = "llvm.intr.threadlocal.address" generic("global: !llvm.ptr -> res: !llvm.ptr").pure();

    INTR_TRAP = "llvm.intr.trap" OpDef::new("->", "attr-dict");
    INTR_DEBUGTRAP = "llvm.intr.debugtrap" OpDef::new("->", "attr-dict");
    INTR_UBSANTRAP = "llvm.intr.ubsantrap" OpDef::new("->", "prop-dict attr-dict").props(&[Prop::int("failureKind", Type::I8)]);
    INTR_EXPECT = "llvm.intr.expect" OpDef::new("val: T=int, expected: T -> res: T", "$val `,` $expected attr-dict `:` type($val)")
        .pure();
    INTR_EXPECT_WITH_PROBABILITY = "llvm.intr.expect.with.probability"
        OpDef::new("val: T=int, expected: T -> res: T", "$val `,` $expected `,` custom<Probability>($prob) attr-dict `:` type($val)")
        .directives(&[Directive { name: "Probability", parse: parse_probability, print: print_probability }])
        .props(&[Prop::any("prob")]).pure().verify(|op| op.ensure(probability(op).is_some(), "needs an f64 as its `prob`"));
    INTR_IS_CONSTANT = "llvm.intr.is.constant" generic("val: any -> res: i1").pure();
    INTR_SSA_COPY = "llvm.intr.ssa.copy" OpDef::new("operand: T -> res: T", "$operand attr-dict `:` type($operand)").pure();
    INTR_EXPERIMENTAL_NOALIAS_SCOPE_DECL = "llvm.intr.experimental.noalias.scope.decl"
        NoaliasScopeDecl::row("qualified($scope) attr-dict");
    INTR_DBG_VALUE = "llvm.intr.dbg.value" DEBUG_VARIABLE;
    INTR_DBG_DECLARE = "llvm.intr.dbg.declare" DEBUG_VARIABLE;
    INTR_DBG_LABEL = "llvm.intr.dbg.label" DebugLabel::row("qualified($label) attr-dict");
}

fn probability(op: OpRef<'_>) -> Option<u128> {
    if let AttrKind::Float(bits, Type::F64) = op.cx[op.prop("prob")?] { Some(bits) } else { None }
}

fn parse_probability(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    p.scalar_bits(Type::F64).map(|bits| draft.set_prop("prob", p.cx.splat_attr(bits, Type::F64)))
}

fn print_probability(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    p.text(" ").scalar(probability(op).unwrap_or(0), Type::F64);
}

/// A three-way comparison gives -1, 0 or 1.
fn ordering_range(op: OpRef<'_>, _: Value) -> Option<IntRange> {
    IntRange::from_signed(-1, 1, op.cx.int_width(op.cx.element(op.result_type()))?)
}
