//! The matrix products that `cl_intel_subgroup_matrix_multiply_accumulate` and its `tf32` extension have.

use laneflow_ir::{Context, Diagnostic, OpRef, Type};

use laneflow_lowering::build::several;
use laneflow_lowering::opencl::{Param, mangle};

/// The rows that a product can have, most first.
pub(super) const HEIGHTS: [i64; 4] = [8, 4, 2, 1];

/// K, the number of products in each sum, for factors of this width. A row of A is always 32 bytes.
pub(super) fn depth(bits: u32) -> i64 {
    (256 / bits).into()
}

/// One product of `rows` by 16 sums. Element types have `xevm`'s names.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dpas<'a> {
    rows: usize,
    inputs: [&'a str; 2],
    sums: Type,
}

impl<'a> Dpas<'a> {
    /// `None` if the hardware has no such product.
    pub fn new(rows: i64, inputs: [&'a str; 2], sums: &str) -> Option<Self> {
        let sums = match (inputs, sums) {
            (["f16", "f16"] | ["bf16", "bf16"] | ["tf32", "tf32"], "f32") => Type::F32,
            (["f16", "f16"], "f16") => Type::F16,
            (["bf16", "bf16"], "bf16") => Type::I16,
            (["s8" | "u8", "s8" | "u8"], "s32") => Type::I32,
            _ => return None,
        };
        HEIGHTS.contains(&rows).then_some(Self { rows: rows as usize, inputs, sums })
    }

    /// Its K.
    pub fn depth(self) -> i64 {
        depth(match self.inputs[0] {
            "tf32" => 32,
            "f16" | "bf16" => 16,
            _ => 8,
        })
    }

    /// How many registers each lane has of A, of B and of the sums, and their type.
    pub fn registers(self) -> [(usize, Type); 3] {
        let sums = (self.rows, self.sums);
        match self.inputs[0] {
            "tf32" => [(self.rows.div_ceil(2), Type::F32), (8, Type::F32), sums],
            _ => [(self.rows, Type::I16), (8, Type::I32), sums],
        }
    }

    /// The types of the builtin's parameters.
    pub fn parameters(self, cx: &Context) -> [Type; 3] {
        self.registers().map(|(count, element)| several(cx, count, element))
    }

    /// The mangled name of the builtin.
    pub fn builtin(self, cx: &Context) -> String {
        let [a, b] = self.inputs.map(|name| if name == "s8" { "i8" } else { name });
        let [first, second, sums] = self.parameters(cx);
        let param = |name, ty| if name == "u8" { Param::Unsigned(ty) } else { Param::Signed(ty) };
        let name = format!("intel_sub_group_{a}_{b}_matrix_mad_k{}", self.depth());
        mangle(cx, &name, &[param(a, first), param(b, second), Param::Signed(sums)])
    }
}

/// The error for a product that is not one instruction.
pub(super) fn no_such(op: OpRef<'_>) -> Diagnostic {
    op.error("is not one DPAS instruction").help(
        "a lane holds one column of 1, 2, 4 or 8 sums, and 32 bytes of B; the inputs are f16, bf16, tf32 or 8-bit integers",
    )
}
