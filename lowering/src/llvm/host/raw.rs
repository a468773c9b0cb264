//! Total, read-only accessors for LLVM's values.
//!
//! Inkwell's typed wrappers panic on tokens, labels and metadata, which any optimized module holds. Each accessor here
//! first checks what the C API assumes of its argument.

#![expect(unsafe_code, reason = "reads LLVM's values through its C API")]

use std::marker::PhantomData;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMTypeRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMAttributeFunctionIndex, LLVMIntPredicate, LLVMOpcode, LLVMTypeKind};
use inkwell::values::{AnyValue, AsValueRef, FunctionValue, IntValue};

/// A value, or a block, of a module that outlives `'m`. The pointer is never null, which every `unsafe` below rests on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Raw<'m>(LLVMValueRef, PhantomData<&'m ()>);

impl<'m> From<FunctionValue<'m>> for Raw<'m> {
    fn from(function: FunctionValue<'m>) -> Self {
        Self(function.as_value_ref(), PhantomData)
    }
}

/// One of the `LLVMIsA...` functions.
type Class = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

impl<'m> Raw<'m> {
    fn new(pointer: LLVMValueRef) -> Option<Self> {
        (!pointer.is_null()).then_some(Self(pointer, PhantomData))
    }

    fn is(self, class: Class) -> bool {
        // SAFETY: a class test takes any value.
        !unsafe { class(self.0) }.is_null()
    }

    pub fn is_block(self) -> bool {
        self.is(LLVMIsABasicBlock)
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        self.is(LLVMIsAUndefValue)
    }

    pub fn is_poison(self) -> bool {
        self.is(LLVMIsAPoisonValue)
    }

    pub fn is_terminator(self) -> bool {
        self.is(LLVMIsATerminatorInst)
    }

    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: any value has a name of that length, whose pointer may be null only if it is empty.
        unsafe {
            let name = LLVMGetValueName2(self.0, &mut length);
            let bytes = if length == 0 { &[] } else { std::slice::from_raw_parts(name.cast(), length) };
            String::from_utf8_lossy(bytes).into_owned()
        }
    }

    fn ty(self) -> (LLVMTypeRef, LLVMTypeKind) {
        // SAFETY: any value has a type.
        unsafe { (LLVMTypeOf(self.0), LLVMGetTypeKind(LLVMTypeOf(self.0))) }
    }

    pub fn is_void(self) -> bool {
        self.ty().1 == LLVMTypeKind::LLVMVoidTypeKind
    }

    /// The width of an integer, or of the elements of a vector of integers.
    pub fn width(self) -> Option<u32> {
        let (ty, kind) = self.ty();
        let is_vector = matches!(kind, LLVMTypeKind::LLVMVectorTypeKind | LLVMTypeKind::LLVMScalableVectorTypeKind);
        // SAFETY: each type's kind is checked before it is asked.
        unsafe {
            let scalar = if is_vector { LLVMGetElementType(ty) } else { ty };
            (LLVMGetTypeKind(scalar) == LLVMTypeKind::LLVMIntegerTypeKind).then(|| LLVMGetIntTypeWidth(scalar))
        }
    }

    /// The pattern of an integer constant of up to 64 bits.
    pub fn number(self) -> Option<u64> {
        // SAFETY: it is such a constant.
        (self.is(LLVMIsAConstantInt) && self.width()? <= 64).then(|| unsafe { LLVMConstIntGetZExtValue(self.0) })
    }

    /// The signed value of a scalar integer constant that fits 128 bits. The C API gives it only as text.
    pub fn wide_number(self) -> Option<i128> {
        let is_scalar = self.is(LLVMIsAConstantInt) && self.ty().1 == LLVMTypeKind::LLVMIntegerTypeKind;
        // SAFETY: it is an integer.
        let text = is_scalar.then(|| unsafe { IntValue::new(self.0) })?.print_to_string().to_string();
        text.rsplit_once(' ')?.1.parse().ok()
    }

    /// The elements of a constant vector of fixed length. Of one that is all zeros, only the first.
    pub fn elements(self) -> Option<Vec<Self>> {
        let (ty, kind) = self.ty();
        if kind != LLVMTypeKind::LLVMVectorTypeKind || !self.is(LLVMIsAConstant) || self.is_undefined() {
            return None;
        }
        // SAFETY: it is a constant vector; an element that cannot be told comes back as null.
        unsafe {
            let count = if self.is(LLVMIsAConstantAggregateZero) { 1 } else { LLVMGetVectorSize(ty) };
            (0..count).map(|index| Self::new(LLVMGetAggregateElement(self.0, index))).collect()
        }
    }

    pub fn use_count(self) -> usize {
        let exists = |pointer: inkwell::llvm_sys::prelude::LLVMUseRef| (!pointer.is_null()).then_some(pointer);
        // SAFETY: any value has a list of uses, which ends in null.
        unsafe { std::iter::successors(exists(LLVMGetFirstUse(self.0)), |&at| exists(LLVMGetNextUse(at))).count() }
    }

    /// The parameters of a function.
    pub fn parameters(self) -> Vec<Self> {
        // SAFETY: it is a function, and the indices are in range.
        unsafe {
            let count = if self.is(LLVMIsAFunction) { LLVMCountParams(self.0) } else { 0 };
            (0..count).filter_map(|index| Self::new(LLVMGetParam(self.0, index))).collect()
        }
    }

    /// The blocks of a function, each with its instructions.
    pub fn blocks(self) -> Vec<(Self, Vec<Self>)> {
        let mut blocks = Vec::new();
        // SAFETY: it is a function, and both lists end in null.
        unsafe {
            let mut block =
                if self.is(LLVMIsAFunction) { LLVMGetFirstBasicBlock(self.0) } else { std::ptr::null_mut() };
            while !block.is_null() {
                let first = Self::new(LLVMGetFirstInstruction(block));
                let instructions = std::iter::successors(first, |at| Self::new(LLVMGetNextInstruction(at.0)));
                blocks.push((Self(LLVMBasicBlockAsValue(block), PhantomData), instructions.collect()));
                block = LLVMGetNextBasicBlock(block);
            }
        }
        blocks
    }

    pub fn has_function_attribute(self, name: &str) -> bool {
        // SAFETY: it is a function, and the name comes with its length.
        self.is(LLVMIsAFunction)
            && unsafe {
                let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
                !LLVMGetEnumAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, kind).is_null()
            }
    }

    pub fn opcode(self) -> Option<LLVMOpcode> {
        // SAFETY: it is an instruction.
        self.is(LLVMIsAInstruction).then(|| unsafe { LLVMGetInstructionOpcode(self.0) })
    }

    /// The operands of an instruction, with its blocks, and last a call's callee.
    pub fn operands(self) -> Vec<Self> {
        // SAFETY: it is an instruction, and the indices are in range.
        unsafe {
            let count = if self.is(LLVMIsAInstruction) { LLVMGetNumOperands(self.0) as u32 } else { 0 };
            (0..count).filter_map(|index| Self::new(LLVMGetOperand(self.0, index))).collect()
        }
    }

    /// The `nsw` and `nuw` flags.
    pub fn wrap_flags(self) -> (bool, bool) {
        use LLVMOpcode::*;
        let has_flags = matches!(self.opcode(), Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl));
        // SAFETY: the opcode has these flags.
        if has_flags { unsafe { (LLVMGetNSW(self.0) != 0, LLVMGetNUW(self.0) != 0) } } else { (false, false) }
    }

    pub fn predicate(self) -> Option<LLVMIntPredicate> {
        // SAFETY: it is a comparison of integers.
        self.is(LLVMIsAICmpInst).then(|| unsafe { LLVMGetICmpPredicate(self.0) })
    }

    /// Whether it is a load that is neither volatile nor atomic.
    pub fn is_simple_load(self) -> bool {
        // SAFETY: it is a load.
        self.is(LLVMIsALoadInst)
            && unsafe {
                LLVMGetVolatile(self.0) == 0
                    && LLVMGetOrdering(self.0) == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
            }
    }

    /// The function that a call or invoke names, if it has the call's type and gets all its operands as parameters.
    pub fn callee(self) -> Option<Self> {
        if !self.is(LLVMIsACallInst) && !self.is(LLVMIsAInvokeInst) {
            return None;
        }
        // SAFETY: it is a call, and its callee is asked only once it is known to be a function.
        unsafe {
            let callee = Self::new(LLVMGetCalledValue(self.0)).filter(|callee| callee.is(LLVMIsAFunction))?;
            let ty = LLVMGlobalGetValueType(callee.0);
            let is_plain = LLVMIsFunctionVarArg(ty) == 0 && LLVMGetNumOperandBundles(self.0) == 0;
            (is_plain && ty == LLVMGetCalledFunctionType(self.0)).then_some(callee)
        }
    }

    /// The blocks and values of a phi.
    pub fn incoming(self) -> Vec<(Self, Self)> {
        // SAFETY: it is a phi, and the indices are in range.
        unsafe {
            let count = if self.is(LLVMIsAPHINode) { LLVMCountIncoming(self.0) } else { 0 };
            let block = |index| Self::new(LLVMBasicBlockAsValue(LLVMGetIncomingBlock(self.0, index)));
            (0..count).filter_map(|index| block(index).zip(Self::new(LLVMGetIncomingValue(self.0, index)))).collect()
        }
    }

    /// The successors of a terminator. A switch's default comes first.
    pub fn successors(self) -> Vec<Self> {
        // SAFETY: it is a terminator, and the indices are in range.
        unsafe {
            let count = if self.is_terminator() { LLVMGetNumSuccessors(self.0) } else { 0 };
            (0..count).filter_map(|index| Self::new(LLVMBasicBlockAsValue(LLVMGetSuccessor(self.0, index)))).collect()
        }
    }

    /// The cases of a switch of up to 64 bits.
    pub fn cases(self) -> Option<Vec<u64>> {
        // SAFETY: it is a switch, and each successor past the first has a case.
        unsafe {
            let count = self.is(LLVMIsASwitchInst).then(|| LLVMGetNumSuccessors(self.0))?;
            (1..count).map(|index| Self::new(LLVMGetSwitchCaseValue(self.0, index))?.number()).collect()
        }
    }

    /// The starts and ends in an instruction's `!range`.
    pub fn range_metadata(self) -> Option<Vec<u64>> {
        const NAME: &str = "range";
        self.opcode()?;
        // SAFETY: it is an instruction, an attachment is a node, and the buffer has room for the node's operands.
        unsafe {
            let kind =
                LLVMGetMDKindIDInContext(LLVMGetTypeContext(self.ty().0), NAME.as_ptr().cast(), NAME.len() as u32);
            let node = Self::new(LLVMGetMetadata(self.0, kind))?;
            let mut bounds = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node.0) as usize];
            LLVMGetMDNodeOperands(node.0, bounds.as_mut_ptr());
            bounds.into_iter().map(|bound| Self::new(bound)?.number()).collect()
        }
    }
}
