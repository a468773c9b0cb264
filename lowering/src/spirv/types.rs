//! SPIR-V's types for those of the `llvm` dialect.

use laneflow_ir::dialects::llvm::{self, ArrayType, StructType};
use laneflow_ir::{Context, Type, TypeKind, with_stack};
use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};

use super::assembly::{Assembly, check_length, ids};
use super::outcome::Outcome;

/// The length of a vector that is written as an array.
pub(super) fn array_length(cx: &Context, ty: Type) -> Option<u32> {
    let &[length] = cx.vector_shape(ty)? else { return None };
    let is_native = matches!(length, 2 | 3 | 4 | 8 | 16) && cx.bit_width(cx.element(ty)).is_some();
    (!is_native).then_some(length as u32)
}

pub(super) fn storage_class(space: u32) -> Outcome<StorageClass> {
    use StorageClass::*;
    let class = [Function, CrossWorkgroup, UniformConstant, Workgroup, Generic].get(space as usize).copied();
    class.ok_or_else(|| format!("uses address space {space}, but OpenCL has only 0 to 4"))
}

impl Assembly<'_> {
    pub fn ty(&mut self, ty: Type) -> Outcome<Word> {
        if let Some(&id) = self.types.get(&ty) {
            return Ok(id);
        }
        let id = with_stack(|| self.new_type(ty))?;
        self.types.insert(ty, id);
        Ok(id)
    }

    /// The type of a function's result.
    pub fn result_type(&mut self, ty: Option<Type>) -> Outcome<Word> {
        match ty {
            Some(ty) => self.ty(ty),
            None => Ok(self.share(Op::TypeVoid, None, Vec::new())),
        }
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        if class == StorageClass::Generic {
            self.require(Capability::GenericPointer);
        }
        self.share(Op::TypePointer, None, vec![class.into(), IdRef(pointee)])
    }

    /// The pointer type `ty`, pointing to `pointee` instead of to bytes.
    pub fn pointer_to(&mut self, ty: Type, pointee: Type) -> Outcome<Word> {
        let space = llvm::address_space(self.cx, ty).ok_or("takes one pointer at a time in SPIR-V")?;
        let pointee = self.ty(pointee)?;
        Ok(self.pointer(storage_class(space)?, pointee))
    }

    pub fn array(&mut self, element: Type, length: u64) -> Outcome<Word> {
        if length == 0 {
            return Err("uses an array of no elements, which SPIR-V does not have".into());
        }
        let operands = ids([self.ty(element)?, self.scalar(length.into(), Type::I64)?]);
        Ok(self.share(Op::TypeArray, None, operands))
    }

    fn number(&mut self, op: Op, operands: &[u32], needs: Option<Capability>) -> Word {
        needs.into_iter().for_each(|capability| self.require(capability));
        self.share(op, None, operands.iter().copied().map(Operand::from).collect())
    }

    fn new_type(&mut self, ty: Type) -> Outcome<Word> {
        let cx = self.cx;
        Ok(match ty {
            Type::I1 => self.number(Op::TypeBool, &[], None),
            Type::I8 => self.number(Op::TypeInt, &[8, 0], Some(Capability::Int8)),
            Type::I16 => self.number(Op::TypeInt, &[16, 0], Some(Capability::Int16)),
            Type::I32 => self.number(Op::TypeInt, &[32, 0], None),
            Type::I64 => self.number(Op::TypeInt, &[64, 0], Some(Capability::Int64)),
            Type::F16 => self.number(Op::TypeFloat, &[16], Some(Capability::Float16)),
            Type::F32 => self.number(Op::TypeFloat, &[32], None),
            Type::F64 => self.number(Op::TypeFloat, &[64], Some(Capability::Float64)),
            _ if llvm::address_space(cx, ty).is_some() => self.pointer_to(ty, Type::I8)?,
            _ => return self.composite_type(ty),
        })
    }

    fn composite_type(&mut self, ty: Type) -> Outcome<Word> {
        let cx = self.cx;
        if let TypeKind::Vector { shape, scalable: 0, element } = &cx[ty]
            && let &[length] = shape.as_slice()
        {
            check_length(length as usize)?;
            if array_length(cx, ty).is_some() {
                return self.array(*element, length as u64);
            }
            if length >= 8 {
                self.require(Capability::Vector16);
            }
            let element = self.ty(*element)?;
            Ok(self.share(Op::TypeVector, None, vec![IdRef(element), LiteralBit32(length as u32)]))
        } else if let Some(array) = cx.type_as::<ArrayType>(ty) {
            self.array(array.element, array.length)
        } else if let Some(StructType { is_packed, fields: Some(fields), .. }) = cx.type_as(ty) {
            check_length(fields.len())?;
            let fields = fields.iter().map(|&field| self.ty(field)).collect::<Outcome<Vec<_>>>()?;
            let id = self.define(Op::TypeStruct, None, ids(fields));
            if *is_packed {
                self.decorate(id, Decoration::CPacked, []);
            }
            Ok(id)
        } else {
            let advice = if ty == Type::BF16 { "; carry it as i16" } else { "" };
            Err(format!("uses {}, which SPIR-V for OpenCL does not have{advice}", cx.type_text(ty)))
        }
    }
}

/// The type that stands for `ty` in memory, where SPIR-V has no booleans.
pub(super) fn in_memory(cx: &Context, ty: Type) -> Outcome<Type> {
    if ty == Type::I1 {
        return Ok(Type::I8);
    }
    let mut pending = vec![ty];
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(part) = pending.pop() {
        if cx.element(part) == Type::I1 {
            return Err(format!("keeps {} in memory, where SPIR-V has no i1; use i8", cx.type_text(ty)));
        }
        let array = cx.type_as::<ArrayType>(part).map(|array| &array.element);
        pending.extend(llvm::struct_fields(cx, part).into_iter().flatten().chain(array).filter(|&&ty| seen.insert(ty)));
    }
    Ok(ty)
}
