//! What an op stands for: a description that a back end turns into LLVM IR.

use std::fmt::Display;

use laneflow_ir::{OpRef, Result, Type, Value};

use crate::Needs;

/// The instruction that an `nvvm` op selects, with its operands in the order that LLVM takes them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// How LLVM is asked for it.
    pub form: Form,
    /// What the form is applied to.
    pub arguments: Vec<Argument>,
    /// What the form returns, where that is not the op's result: the result is then a cast of it, a structure round it
    /// or its last member, or there is none.
    pub returns: Option<Type>,
    /// The operands that it overwrites. It returns their new values before its results, and later ops read those.
    pub updates: Vec<Value>,
    /// The chips and the PTX version that have it.
    pub needs: Needs,
}

/// How LLVM is asked for an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// A call of the intrinsic with this full name.
    Intrinsic(String),
    /// Inline PTX.
    Assembly {
        /// The text, where `$0` and so on are first the registers that it writes, and then the arguments.
        text: String,
        /// LLVM's constraint for each of those.
        constraints: String,
    },
    /// No instruction, but an integer: the `fixed` bits, and the low bits of each argument in its field.
    Fields {
        /// The bits that are always set.
        fixed: u64,
        /// The first bit and the width of each argument's field.
        fields: &'static [(u32, u32)],
    },
}

/// One argument of an [`Instruction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// An operand.
    Value(Value),
    /// An operand with another address space or width, or its bits as another type.
    Cast(Value, Type),
    /// Whether an operand is other than 0.
    IsSet(Value),
    /// A member of an operand that is a structure.
    Member(Value, usize),
    /// A number.
    Int(i64, Type),
    /// An operand that PTX takes only as a number in the instruction's text.
    Immediate {
        /// The operand, which must be a constant.
        value: Value,
        /// Its name.
        name: &'static str,
        /// The least and the greatest that it may be.
        bounds: (i64, i64),
    },
}

/// What each row implements: it selects an op's instruction, or says why there is none.
pub(crate) struct Selector(pub fn(OpRef<'_>) -> Result<Instruction>);

impl Instruction {
    /// The instruction of an op whose operands and properties fit its row. Fails if PTX has none.
    pub fn of(op: OpRef<'_>) -> Result<Self> {
        op.refuse_unknown_properties()?;
        Self::select(op)
    }

    /// The instruction that the op's known properties ask for.
    pub(crate) fn select(op: OpRef<'_>) -> Result<Self> {
        let selector = op.def().declared().interface::<Selector>();
        selector.ok_or_else(|| op.error("is no op of the `nvvm` dialect"))?.0(op)
    }

    pub(crate) fn new(form: Form) -> Self {
        Self { form, arguments: Vec::new(), returns: None, updates: Vec::new(), needs: Needs::NOTHING }
    }

    /// A call of `llvm.nvvm.{name}`, with no arguments yet.
    pub(crate) fn call(name: impl Display) -> Self {
        Self::new(Form::Intrinsic(format!("llvm.nvvm.{name}")))
    }

    /// A call of `llvm.nvvm.{name}` on the op's operands.
    pub(crate) fn direct(op: OpRef<'_>, name: impl Display) -> Self {
        Self::call(name).values(op.operands())
    }

    pub(crate) fn with(mut self, arguments: impl IntoIterator<Item = Argument>) -> Self {
        self.arguments.extend(arguments);
        self
    }

    pub(crate) fn values(self, values: &[Value]) -> Self {
        self.with(values.iter().copied().map(Argument::Value))
    }

    pub(crate) fn int(self, number: i64, ty: Type) -> Self {
        self.with([Argument::Int(number, ty)])
    }

    pub(crate) fn returning(self, ty: Type) -> Self {
        Self { returns: Some(ty), ..self }
    }

    pub(crate) fn needing(self, needs: Needs) -> Self {
        Self { needs: self.needs.and(needs), ..self }
    }

    pub(crate) fn needing_if(self, applies: bool, needs: Needs) -> Self {
        if applies { self.needing(needs) } else { self }
    }
}
