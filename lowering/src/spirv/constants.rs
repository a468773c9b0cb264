//! Constants.

use laneflow_ir::dialects::llvm::{self, ArrayType};
use laneflow_ir::{Attr, AttrKind, Type, with_stack};
use rspirv::dr::Operand;
use rspirv::spirv::{Op, Word};

use super::assembly::{Assembly, check_length, ids};
use super::outcome::Outcome;

impl Assembly<'_> {
    /// A number. Zero too is an `OpConstant`: Intel's compiler fails on a scalar `OpConstantNull`.
    pub fn scalar(&mut self, bits: u128, ty: Type) -> Outcome<Word> {
        let id = Some(self.ty(ty)?);
        Ok(match self.cx.bit_width(ty) {
            Some(1) => self.share(if bits & 1 == 1 { Op::ConstantTrue } else { Op::ConstantFalse }, id, Vec::new()),
            Some(_) => self.share(Op::Constant, id, vec![self.literal(bits, ty)]),
            None => self.share(Op::ConstantNull, id, Vec::new()),
        })
    }

    /// The bits of a number as an operand.
    pub fn literal(&self, bits: u128, ty: Type) -> Operand {
        match self.cx.bit_width(ty) {
            Some(width @ 1..=32) => Operand::LiteralBit32(bits as u32 & u32::MAX >> (32 - width)),
            _ => Operand::LiteralBit64(bits as u64),
        }
    }

    pub fn word(&mut self, number: u32) -> Outcome<Word> {
        self.scalar(number.into(), Type::I32)
    }

    /// A number, or a vector with that number in each element. Any other type takes only zero.
    pub fn splat(&mut self, bits: u128, ty: Type) -> Outcome<Word> {
        let id = self.ty(ty)?;
        let element = self.scalar(bits, self.cx.element(ty))?;
        Ok(match self.cx.element_count(ty) {
            Some(length) => self.share(Op::ConstantComposite, Some(id), ids(vec![element; length as usize])),
            None => element,
        })
    }

    pub fn undefined(&mut self, ty: Type) -> Outcome<Word> {
        let ty = self.ty(ty)?;
        Ok(self.share(Op::Undef, Some(ty), Vec::new()))
    }

    pub fn constant(&mut self, value: Attr, ty: Type) -> Outcome<Word> {
        self.elements(value, ty, &mut 0)
    }

    /// Takes the elements of `value` from position `next` on.
    fn elements(&mut self, value: Attr, ty: Type, next: &mut usize) -> Outcome<Word> {
        let cx = self.cx;
        let id = self.ty(ty)?;
        let mismatch = || format!("has a value that SPIR-V cannot hold in a {}", cx.type_text(ty));
        match &cx[value] {
            AttrKind::Dense(dense) if dense.splat() == Some(0) => return self.splat(0, ty),
            AttrKind::Opaque(text) if **text == *"#llvm.zero" => return self.splat(0, ty),
            _ => {}
        }
        let length = cx.element_count(ty).or(cx.type_as::<ArrayType>(ty).map(|array| array.length as i64));
        let Some(count) = length.or(llvm::struct_fields(cx, ty).map(|fields| fields.len() as i64)) else {
            *next += 1;
            return self.scalar(llvm::constant_bits(cx, value, *next - 1, ty).ok_or_else(mismatch)?, ty);
        };
        check_length(count as usize)?;
        // Each level of a nested splat is made once, for the levels together may have any number of elements.
        let is_splat = match &cx[value] {
            AttrKind::Dense(dense) => dense.splat().is_some(),
            other => matches!(other, AttrKind::Int(..) | AttrKind::Float(..)),
        };
        if is_splat && length.is_some() {
            let member = llvm::member_type(cx, ty, 0).unwrap_or(cx.element(ty));
            let member = with_stack(|| self.elements(value, member, next))?;
            return Ok(self.share(Op::ConstantComposite, Some(id), ids(vec![member; count as usize])));
        }
        let members = (0..count).map(|position| {
            let member = llvm::member_type(cx, ty, position).unwrap_or(cx.element(ty));
            with_stack(|| match &cx[value] {
                AttrKind::Array(items) => self.constant(*items.get(position as usize).ok_or_else(mismatch)?, member),
                _ => self.elements(value, member, next),
            })
        });
        let members = ids(members.collect::<Outcome<Vec<_>>>()?);
        Ok(self.share(Op::ConstantComposite, Some(id), members))
    }
}
