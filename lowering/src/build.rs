//! Creating ops of the `llvm` dialect.

use laneflow_ir::dialects::arith::{self, FastMath};
use laneflow_ir::dialects::builtin;
use laneflow_ir::dialects::llvm::{self, CallingConvention};
use laneflow_ir::flow::Space;
use laneflow_ir::row::{Flags, FloatPredicate, IntPredicate};
use laneflow_ir::{AttrKind, Block, Builder, Context, NewOp, OpRef, Type, TypeKind, Value};
use smallvec::smallvec;

/// The address space of a lane's own variables.
pub const PRIVATE: u32 = 0;
/// The address space of device memory.
pub const GLOBAL: u32 = 1;
/// The address space of a workgroup's memory.
pub const SHARED: u32 = 3;

/// The most elements of a vector in lane code: far more than any lane has registers for.
pub(crate) const MAX_ELEMENTS: i64 = 1 << 14;

/// The bits of its register that a `tf32` leaves unused. They are the lowest.
pub(crate) const TF32_SPARE_BITS: u64 = 13;

/// The address space that a memref names; `None` for the default one.
pub fn named_space(cx: &Context, memref: Type) -> Option<u32> {
    let TypeKind::MemRef { space: Some(space), .. } = cx[memref] else { return None };
    match Space::named_by(cx, memref) {
        Some(Space::Global) => Some(GLOBAL),
        Some(Space::Shared) => Some(SHARED),
        Some(Space::Private) => Some(PRIVATE),
        // Any other number is the target's own, and any other attribute is a kind of global memory.
        _ => cx.as_int(space).map_or(Some(GLOBAL), |number| (number != 0).then_some(number as u32)),
    }
}

/// The bits of a number, or of all elements of a vector.
pub fn total_bits(cx: &Context, ty: Type) -> Option<i64> {
    cx.element_count(ty).unwrap_or(1).checked_mul(cx.bit_width(cx.element(ty))?.into())
}

/// The signless integer of a width that registers have.
pub fn integer(bits: u32) -> Option<Type> {
    [(1, Type::I1), (8, Type::I8), (16, Type::I16), (32, Type::I32), (64, Type::I64)]
        .into_iter()
        .find_map(|(width, ty)| (width == bits).then_some(ty))
}

/// The LLVM type that holds the bits of a scalar, if one does.
pub fn storage(cx: &Context, scalar: Type) -> Option<Type> {
    match scalar {
        Type::F16 | Type::BF16 | Type::F32 | Type::F64 => Some(scalar),
        Type::TF32 => Some(Type::F32),
        _ => integer(cx.bit_width(scalar)?),
    }
}

/// `element` itself for a count of one, else a vector.
pub fn several(cx: &Context, count: usize, element: Type) -> Type {
    if count == 1 { element } else { cx.vector_type(&[count as i64], element) }
}

/// The liberties that an op of any dialect has with floats.
pub fn fastmath(op: OpRef<'_>) -> Flags<FastMath> {
    op.get(arith::FASTMATH_FLAGS).or_else(|| op.get(llvm::FASTMATH_FLAGS)).unwrap_or_default()
}

/// What a [`Builder`] does in the `llvm` dialect.
pub trait Llvm {
    /// The scalar with these bits.
    fn bits(&mut self, bits: u64, ty: Type) -> Value;
    /// The constant of a float type that is nearest to `number`.
    fn float(&mut self, number: f64, ty: Type) -> Value;
    /// The number that a value is, if it is a constant float.
    fn as_float(&self, value: Value) -> Option<f64>;
    /// A float, rounded or extended to `ty`.
    fn resize_float(&mut self, value: Value, ty: Type) -> Value;
    /// An `i32` constant.
    fn word(&mut self, number: i64) -> Value;
    /// The value with another type, unless it has that already.
    fn bitcast(&mut self, value: Value, ty: Type) -> Value;
    /// [`Self::bitcast`], also from and to types that LLVM lacks.
    fn reinterpret(&mut self, value: Value, ty: Type) -> Value;
    /// An integer, truncated or extended to `ty`.
    fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value;
    /// An op on an integer and a constant.
    fn with_bits(&mut self, def: &'static laneflow_ir::OpDef, value: Value, bits: u64) -> Value;
    /// Compares two integers.
    fn icmp(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value;
    /// Compares two floats.
    fn fcmp(&mut self, predicate: FloatPredicate, lhs: Value, rhs: Value) -> Value;
    /// One of two values.
    fn choose(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value;
    /// The address `index` elements after `pointer`.
    fn gep(&mut self, pointer: Value, element: Type, index: Value) -> Value;
    /// Reads memory.
    fn load(&mut self, pointer: Value, ty: Type, alignment: u64) -> Value;
    /// Writes memory.
    fn store(&mut self, value: Value, pointer: Value, alignment: u64);
    /// Room for `count` elements in the lane's own memory.
    fn alloca(&mut self, count: Value, element: Type, alignment: u64) -> Value;
    /// A member of a structure.
    fn member(&mut self, structure: Value, position: usize, ty: Type) -> Value;
    /// A structure with one member replaced.
    fn with_member(&mut self, structure: Value, position: usize, member: Value) -> Value;
    /// Calls an intrinsic by its full name.
    fn intrinsic(&mut self, name: &str, arguments: &[Value], result: Type) -> Value;
    /// Calls an intrinsic that has no result.
    fn void_intrinsic(&mut self, name: &str, arguments: &[Value]);
    /// Ends a block with a branch.
    fn jump(&mut self, block: Block, arguments: Vec<Value>);
}

/// A call of the function `name`, with no result yet.
pub fn call(cx: &Context, name: &str, convention: CallingConvention, arguments: &[Value]) -> NewOp {
    let callee = Some(cx.symbol_attr(name));
    let convention = Some(convention).filter(|&convention| convention != CallingConvention::C);
    llvm::Call { callee, convention, ..llvm::Call::new(arguments.iter().copied()) }.op(cx)
}

impl Llvm for Builder<'_> {
    fn bits(&mut self, bits: u64, ty: Type) -> Value {
        self.constant_of(&llvm::CONSTANT, self.cx.splat_attr(bits.into(), ty), ty)
    }

    fn float(&mut self, number: f64, ty: Type) -> Value {
        let value = self.cx.float_attr(number, ty).expect("LLVM's float types hold every number");
        self.constant_of(&llvm::CONSTANT, value, ty)
    }

    fn as_float(&self, value: Value) -> Option<f64> {
        let AttrKind::Float(bits, ty) = self.cx[self.body.constant(value)?] else { return None };
        self.cx.float_format(ty).filter(|_| ty == self.ty(value))?.decode(bits)
    }

    fn resize_float(&mut self, value: Value, ty: Type) -> Value {
        let widens = self.cx.bit_width(self.ty(value)) < self.cx.bit_width(ty);
        let def = if widens { &llvm::FPEXT } else { &llvm::FPTRUNC };
        if self.ty(value) == ty { value } else { self.unary(def, value, ty) }
    }

    fn word(&mut self, number: i64) -> Value {
        self.bits(number as u64, Type::I32)
    }

    fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.unary(&llvm::BITCAST, value, ty) }
    }

    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        let cx = self.cx;
        let stored = |ty| {
            let element = storage(cx, cx.element(ty)).unwrap_or(cx.element(ty));
            cx.element_count(ty).map_or(element, |count| cx.vector_type(&[count], element))
        };
        let pretend = |b: &mut Self, value, ty| {
            if b.ty(value) == ty { value } else { b.unary(&builtin::UNREALIZED_CONVERSION_CAST, value, ty) }
        };
        if self.ty(value) == ty {
            return value;
        }
        let value = pretend(self, value, stored(self.ty(value)));
        let value = self.bitcast(value, stored(ty));
        pretend(self, value, ty)
    }

    fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        match self.cx.int_width(self.ty(value)).cmp(&self.cx.int_width(ty)) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.unary(&llvm::TRUNC, value, ty),
            std::cmp::Ordering::Less => self.unary(if signed { &llvm::SEXT } else { &llvm::ZEXT }, value, ty),
        }
    }

    fn with_bits(&mut self, def: &'static laneflow_ir::OpDef, value: Value, bits: u64) -> Value {
        let constant = self.bits(bits, self.ty(value));
        self.binary(def, value, constant)
    }

    fn icmp(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        self.value(llvm::ICmp::new(lhs, rhs, predicate).op(self.cx).result(Type::I1))
    }

    fn fcmp(&mut self, predicate: FloatPredicate, lhs: Value, rhs: Value) -> Value {
        self.value(llvm::FCmp::new(lhs, rhs, predicate).op(self.cx).result(Type::I1))
    }

    fn choose(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        if if_true == if_false {
            return if_true;
        }
        self.value(llvm::Select::new(condition, if_true, if_false).op(self.cx).result(self.ty(if_true)))
    }

    fn gep(&mut self, pointer: Value, element: Type, index: Value) -> Value {
        if self.as_int(index) == Some(0) {
            return pointer;
        }
        self.value(llvm::element_address(self.cx, pointer, self.ty(pointer), element, index))
    }

    fn load(&mut self, pointer: Value, ty: Type, alignment: u64) -> Value {
        let load = llvm::Load { alignment: Some(alignment as i64), ..llvm::Load::new(pointer) };
        self.value(load.op(self.cx).result(ty))
    }

    fn store(&mut self, value: Value, pointer: Value, alignment: u64) {
        self.op(llvm::Store { alignment: Some(alignment as i64), ..llvm::Store::new(value, pointer) }.op(self.cx));
    }

    fn alloca(&mut self, count: Value, element: Type, alignment: u64) -> Value {
        let alloca = llvm::Alloca { alignment: Some(alignment as i64), ..llvm::Alloca::new(count, element) };
        self.value(alloca.op(self.cx).result(llvm::ptr_type(self.cx, PRIVATE)))
    }

    fn member(&mut self, structure: Value, position: usize, ty: Type) -> Value {
        self.value(llvm::ExtractValue::new(structure, smallvec![position as i64]).op(self.cx).result(ty))
    }

    fn with_member(&mut self, structure: Value, position: usize, member: Value) -> Value {
        let insert = llvm::InsertValue::new(structure, member, smallvec![position as i64]);
        self.value(insert.op(self.cx).result(self.ty(structure)))
    }

    fn intrinsic(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        self.value(llvm::intrinsic_call(self.cx, name, arguments.iter().copied(), Some(result)))
    }

    fn void_intrinsic(&mut self, name: &str, arguments: &[Value]) {
        self.op(llvm::intrinsic_call(self.cx, name, arguments.iter().copied(), None));
    }

    fn jump(&mut self, block: Block, arguments: Vec<Value>) {
        self.op(NewOp::new(&llvm::BR).successor(block, arguments));
    }
}
