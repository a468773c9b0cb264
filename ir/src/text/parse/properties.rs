//! Reading `<{...}>`, the properties of an op.

use super::Parser;
use crate::row::PropKind;
use crate::{Attr, AttrKind, Context, Name, NewOp, Result, unknown};

/// The properties by which the generic form deals its operands and results to groups and successors.
const SEGMENTS: [&str; 4] =
    ["operandSegmentSizes", "operand_segment_sizes", "case_operand_segments", "indbr_operand_segments"];
/// It says nothing that the types of the results do not.
const RESULT_SEGMENTS: &str = "resultSegmentSizes";

impl Parser<'_> {
    /// Reads `<{...}>` if it is next, and returns the entries that are still to be given to the op.
    pub(super) fn prop_dict(&mut self, new: &mut NewOp) -> Result<Vec<(Name, Attr)>> {
        if !self.eat("<") {
            return Ok(Vec::new());
        }
        let cx = self.cx;
        let mut entries = Vec::new();
        let mut unknown = Vec::new();
        for (key, value) in self.dictionary()? {
            let name = &cx[key];
            match new.def.prop_index(name).map(|index| &new.def.props[index]) {
                Some(prop) if let (true, PropKind::Enum(cases)) = (prop.is_native, prop.kind) => {
                    let bits = match cx[value] {
                        AttrKind::Enum(written, bits) if written.cases().eq(cases.cases()) => Some(bits),
                        _ => cx.as_int(value).and_then(|bits| bits.try_into().ok()),
                    };
                    new.set_prop(name, prop.unless_default(cx, bits.map_or(value, |bits| cases.attr(cx, bits))));
                }
                Some(_) => entries.push((key, value)),
                None if name == RESULT_SEGMENTS => {}
                None if SEGMENTS.contains(&name) || is_kept_as_attribute(cx, new, name) => entries.push((key, value)),
                None => unknown.push((key, value)),
            }
        }
        if !unknown.is_empty() {
            unknown::attach(cx, new, unknown);
        }
        self.expect(">").map(|()| entries)
    }
}

fn is_kept_as_attribute(cx: &Context, new: &NewOp, name: &str) -> bool {
    let own = cx.dialects().iter().filter(|dialect| dialect.name == new.def.dialect());
    own.flat_map(|dialect| dialect.kept_as_attributes.split_whitespace()).any(|kept| kept == name)
}
