//! Reading `<{...}>`, the properties of an op.

use super::Parser;
use crate::dialects::llvm;
use crate::row::PropKind;
use crate::{Attr, Name, NewOp, Result};

/// The properties by which the generic form deals its operands to groups and successors.
const SEGMENTS: [&str; 4] =
    ["operandSegmentSizes", "operand_segment_sizes", "case_operand_segments", "indbr_operand_segments"];

impl Parser<'_> {
    /// Reads `<{...}>` if it is next, and returns the entries that are still to be given to the op. As in MLIR, a name
    /// that is no property of the op is dropped.
    pub(super) fn prop_dict(&mut self, new: &mut NewOp) -> Result<Vec<(Name, Attr)>> {
        if !self.eat("<") {
            return Ok(Vec::new());
        }
        let (cx, def, mut entries) = (self.cx, new.def, self.dictionary()?);
        entries.retain(|&(name, value)| {
            let name = &cx[name];
            let Some(prop) = def.prop_index(name).map(|index| &def.props[index]) else {
                return SEGMENTS.contains(&name)
                    || def.dialect() == "llvm" && llvm::KEPT_AS_ATTRIBUTES.split(' ').any(|kept| kept == name);
            };
            if let (true, PropKind::Enum(cases)) = (prop.is_native, prop.kind) {
                let bits = llvm::OVERFLOW_ATTR.read(cx, value).or_else(|| cx.as_int(value)?.try_into().ok());
                new.set_prop(name, prop.unless_default(cx, bits.map_or(value, |bits| cases.attr(cx, bits))));
            }
            !prop.is_native
        });
        self.expect(">").map(|()| entries)
    }
}
