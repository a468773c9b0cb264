//! The dialect's attributes that any op may carry, and those that say what a module is compiled to.

use crate::dialects::builtin;
use crate::{Attr, AttrKind, OpRef, Result, Type};

/// Marks a `builtin.module` whose functions launch the kernels of its `gpu.module`s.
const CONTAINER: &str = "gpu.container_module";

pub(super) fn verify(op: OpRef<'_>, name: &str, value: Attr) -> Result<()> {
    match name {
        "gpu.known_block_size" | "gpu.known_grid_size" | "gpu.known_cluster_size" => {
            let has_three = matches!(&op.cx[value], AttrKind::DenseArray(sizes, Type::I32) if sizes.len() == 3);
            op.ensure(has_three, format_args!("needs `{name}` to be an `array<i32: ...>` of three sizes"))
        }
        CONTAINER if value == Attr::UNIT => {
            op.ensure(op.is(&builtin::MODULE), format_args!("is no `module`, so it cannot have `{name}`"))
        }
        _ => Ok(()),
    }
}

/// Checks that the nearest `builtin.module` among the ops `around` a launch is marked as a container.
pub(super) fn in_container(launch: OpRef<'_>, around: &[OpRef<'_>]) -> Result<()> {
    let module = around.iter().find(|outer| outer.is(&builtin::MODULE));
    launch
        .ensure(module.is_some_and(|module| module.attr(CONTAINER) == Some(Attr::UNIT)), "is in no container module")
        .map_err(|error| {
            error.help(format!("write the module around it as `module attributes {{{CONTAINER}}} {{...}}`"))
        })
}

/// Checks that the property `list`, if it is there, has at least one entry and that each starts with `prefix`.
pub(super) fn lists(op: OpRef<'_>, list: &str, prefix: &str, entries: &str) -> Result<()> {
    let items = op.cx.items(op.prop(list));
    let fits = !items.is_empty() && items.iter().all(|&item| op.cx.attr_text(item).starts_with(prefix));
    op.ensure(fits || op.prop(list).is_none(), format_args!("needs `{list}` to list one or more {entries}"))
}

/// Checks what can be told of an `offloadingHandler` without knowing every dialect's.
pub(super) fn handler(op: OpRef<'_>) -> Result<()> {
    let Some(text) = op.prop("offloadingHandler").map(|handler| op.cx.attr_text(handler)) else { return Ok(()) };
    op.ensure(text.starts_with('#'), "needs a handler such as `#gpu.select_object`")?;
    op.ensure(!text.starts_with("#gpu.select_object<-"), "cannot select an object by a negative index")
}
