//! The names that printed values and blocks get: those of `mlir-opt`, as far as tests usually rely on them.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use crate::{Attr, AttrKind, Block, Body, Context, Op, Region, Type, Value};

#[derive(Clone, Default)]
pub(super) struct Names {
    text: String,
    /// Where in `text` each value's name lies.
    values: Vec<(u32, u32)>,
    blocks: Vec<u32>,
    next_number: u32,
    next_argument: u32,
    next_suffix: u32,
    /// The constants that have been named; `None` stands for all that are called `%cst`.
    constants: FxHashSet<Option<Attr>>,
}

impl Names {
    pub fn assign(&mut self, cx: &Context, body: &Body, generic: bool) {
        self.text.clear();
        self.values.clear();
        self.values.resize(body.value_count(), (0, 0));
        self.blocks.resize(body.block_count(), 0);
        self.constants.clear();
        (self.next_number, self.next_argument, self.next_suffix) = (0, 0, 0);
        for op in std::iter::once(body.root()).chain(body.walk()) {
            self.name_results(cx, body, op, generic);
            for &region in body.regions(op) {
                self.name_blocks(body, region);
            }
        }
    }

    #[inline]
    pub fn value(&self, value: Value) -> &str {
        let (start, end) = self.values[value.index()];
        &self.text[start as usize..end as usize]
    }

    pub fn block(&self, block: Block) -> u32 {
        self.blocks[block.index()]
    }

    fn push(&mut self, prefix: &str, number: impl itoa::Integer) {
        self.text.push_str(prefix);
        self.text.push_str(itoa::Buffer::new().format(number));
    }

    fn name_with(&mut self, value: Value, write: impl FnOnce(&mut Self)) {
        let start = self.text.len() as u32;
        write(self);
        self.values[value.index()] = (start, self.text.len() as u32);
    }

    fn name_blocks(&mut self, body: &Body, region: Region) {
        for (position, &block) in body.blocks(region).iter().enumerate() {
            self.blocks[block.index()] = position as u32;
            for &argument in body.arguments(block) {
                let (prefix, counter) =
                    if position == 0 { ("%arg", &mut self.next_argument) } else { ("%", &mut self.next_number) };
                let number = std::mem::replace(counter, *counter + 1);
                self.name_with(argument, |names| names.push(prefix, number));
            }
        }
    }

    fn name_results(&mut self, cx: &Context, body: &Body, op: Op, generic: bool) {
        let results = body.results(op);
        let number = self.next_number;
        if let Some(value) = (!generic && body.def(op).is_named_by_value).then(|| body.props(op)[0]).flatten() {
            return results.for_each(|result| self.name_with(result, |names| names.push_constant(cx, value)));
        }
        let count = results.len();
        self.next_number += u32::from(count > 0);
        for (position, result) in results.enumerate() {
            self.name_with(result, |names| {
                names.push("%", number);
                if count > 1 {
                    names.push("#", position);
                }
            });
        }
    }

    fn push_constant(&mut self, cx: &Context, value: Attr) {
        let mut key = Some(value);
        match cx[value] {
            AttrKind::Int(number, Type::I1) => self.text.push_str(if number == 0 { "%false" } else { "%true" }),
            AttrKind::Int(number, ty) => {
                self.push("%c", number);
                if ty != Type::INDEX {
                    self.text.extend(["_", cx.type_text(ty)]);
                }
            }
            _ => {
                self.text.push_str("%cst");
                key = None;
            }
        }
        if !self.constants.insert(key) {
            self.push("_", self.next_suffix);
            self.next_suffix += 1;
        }
    }
}
