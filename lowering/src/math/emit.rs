//! The machine that builds IR.

use std::cell::RefCell;

use laneflow_ir::dialects::{arith, math, scf};
use laneflow_ir::row::{FloatPredicate, IntPredicate};
use laneflow_ir::{Builder, NewOp, Point, Region, Type, Value};

use super::machine::{Format, Handle, Machine, Primitive, Step};

impl From<Value> for Handle {
    fn from(value: Value) -> Self {
        Self(value.as_u32().into())
    }
}

impl From<Handle> for Value {
    fn from(handle: Handle) -> Self {
        Self::from_u32(handle.0 as u32)
    }
}

fn values(handles: &[Handle]) -> impl Iterator<Item = Value> {
    handles.iter().map(|&handle| handle.into())
}

pub struct Emitter<'a, 'b> {
    builder: RefCell<&'a mut Builder<'b>>,
    format: Format,
    int_type: Type,
}

impl<'a, 'b> Emitter<'a, 'b> {
    pub fn new(builder: &'a mut Builder<'b>, format: Format) -> Self {
        Self { builder: RefCell::new(builder), format, int_type: format.pick(Type::I32, Type::I64) }
    }

    /// A machine for a function of integers alone.
    pub fn for_integers(builder: &'a mut Builder<'b>, int_type: Type) -> Self {
        Self { int_type, ..Self::new(builder, Format::Single) }
    }

    fn float_type(&self) -> Type {
        self.format.pick(Type::F32, Type::F64)
    }

    fn types(&self, handles: &[Handle]) -> Vec<Type> {
        values(handles).map(|value| self.builder.borrow().ty(value)).collect()
    }

    /// A region of one block, which `fill` builds up to the terminator that it returns.
    fn region(&self, arguments: &[Type], fill: impl FnOnce(&[Handle]) -> NewOp) -> Region {
        let mut b = self.builder.borrow_mut();
        let region = b.body.new_region();
        let loc = b.loc;
        let block = b.body.append_block(region, arguments, loc);
        let outside = std::mem::replace(&mut b.point, Point::End(block));
        let arguments: Vec<Handle> = b.body.arguments(block).iter().map(|&value| value.into()).collect();
        drop(b);
        let terminator = fill(&arguments);
        let mut b = self.builder.borrow_mut();
        b.op(terminator);
        b.point = outside;
        region
    }

    fn results(&self, new: NewOp) -> Vec<Handle> {
        let mut b = self.builder.borrow_mut();
        let op = b.op(new);
        b.body.results(op).map(Handle::from).collect()
    }
}

fn yields(handles: &[Handle]) -> NewOp {
    NewOp::new(&scf::YIELD).group(values(handles))
}

impl Machine for Emitter<'_, '_> {
    fn format(&self) -> Format {
        self.format
    }

    fn float(&self, bits: u64) -> Handle {
        let mut b = self.builder.borrow_mut();
        let value = b.cx.splat_attr(bits.into(), self.float_type());
        b.constant(value).into()
    }

    fn int(&self, value: i64) -> Handle {
        self.builder.borrow_mut().int(value, self.int_type).into()
    }

    fn apply(&self, primitive: Primitive, operands: &[Handle]) -> Handle {
        let mut b = self.builder.borrow_mut();
        let cx = b.cx;
        let last_type = b.ty(operands[operands.len() - 1].into());
        let like_operands = |def| NewOp::new(def).result(last_type);
        let cmpf =
            |case: FloatPredicate| NewOp::new(&arith::CMPF).with(cx, arith::CmpF::predicate, case).result(Type::I1);
        let cmpi =
            |case: IntPredicate| NewOp::new(&arith::CMPI).with(cx, arith::CmpI::predicate, case).result(Type::I1);
        let new = match primitive {
            Primitive::Add => like_operands(&arith::ADDF),
            Primitive::Sub => like_operands(&arith::SUBF),
            Primitive::Mul => like_operands(&arith::MULF),
            Primitive::Div => like_operands(&arith::DIVF),
            Primitive::Fma => like_operands(&math::FMA),
            Primitive::Neg => like_operands(&arith::NEGF),
            Primitive::Abs => like_operands(&math::ABSF),
            Primitive::Sqrt => like_operands(&math::SQRT),
            Primitive::RoundEven => like_operands(&math::ROUNDEVEN),
            Primitive::CopySign => like_operands(&math::COPYSIGN),
            Primitive::Less => cmpf(FloatPredicate::Olt),
            Primitive::LessOrEqual => cmpf(FloatPredicate::Ole),
            Primitive::Equal => cmpf(FloatPredicate::Oeq),
            Primitive::Select => like_operands(&arith::SELECT),
            Primitive::ToBits => NewOp::new(&arith::BITCAST).result(self.int_type),
            Primitive::FromBits => NewOp::new(&arith::BITCAST).result(self.float_type()),
            Primitive::FromSigned => NewOp::new(&arith::SITOFP).result(self.float_type()),
            Primitive::IntAdd => like_operands(&arith::ADDI),
            Primitive::IntSub => like_operands(&arith::SUBI),
            Primitive::IntMul => like_operands(&arith::MULI),
            Primitive::MulHigh => like_operands(&arith::MULUI_EXTENDED).result(last_type),
            Primitive::And => like_operands(&arith::ANDI),
            Primitive::Or => like_operands(&arith::ORI),
            Primitive::ShiftLeft => like_operands(&arith::SHLI),
            Primitive::ShiftRight => like_operands(&arith::SHRUI),
            Primitive::ShiftRightSigned => like_operands(&arith::SHRSI),
            Primitive::IntEqual => cmpi(IntPredicate::Eq),
            Primitive::IntDiffers => cmpi(IntPredicate::Ne),
            Primitive::Below => cmpi(IntPredicate::Ult),
        };
        let op = b.op(new.operands(values(operands)));
        b.body.result(op, usize::from(matches!(primitive, Primitive::MulHigh))).into()
    }

    fn branch(&self, condition: Handle, rare: &dyn Fn() -> Vec<Handle>, usual: &[Handle]) -> Vec<Handle> {
        let then = self.region(&[], |_| yields(&rare()));
        let otherwise = self.region(&[], |_| yields(usual));
        let new = NewOp::new(&scf::IF).operand(condition.into()).results(self.types(usual));
        self.results(new.region(then).region(otherwise))
    }

    fn repeat(&self, start: &[Handle], goes_on: &dyn Fn(&[Handle]) -> Handle, step: Step<'_>) -> Vec<Handle> {
        let types = self.types(start);
        let test = |state: &[Handle]| NewOp::new(&scf::CONDITION).operand(goes_on(state).into()).group(values(state));
        let before = self.region(&types, test);
        let after = self.region(&types, |state| yields(&step(state)));
        self.results(NewOp::new(&scf::WHILE).group(values(start)).results(types).region(before).region(after))
    }
}
