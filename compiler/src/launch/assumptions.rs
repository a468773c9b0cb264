//! Holding a launch to what its kernel was compiled to assume.

use crate::error::usage;
use crate::ir::{Loc, Result};
use crate::manifest::{self, Condition, Passed, Role};
use crate::sim::{Arguments, Element, Parameter, Passing, Value};

/// Stands for the start of any buffer, which is aligned on either device.
const BUFFER_START: i64 = 1 << 40;

/// What one kernel assumes.
pub(super) struct Assumed<'a> {
    pub kernel: &'a str,
    pub loc: Loc,
    pub conditions: &'a [Condition],
}

impl Assumed<'_> {
    /// Fails if arguments break a condition.
    pub fn admit(&self, parameters: &[Parameter], arguments: &Arguments) -> Result<()> {
        let values: Vec<_> = parameters.iter().zip(arguments.values()).collect();
        let number = |Passed { parameter, role, dimension }| match (*values.get(parameter)?, role) {
            ((Parameter { passing: Passing::Scalar(Element::Int(width)), .. }, &Value::Scalar(bits)), Role::Value) => {
                Some((bits << (64 - width)) as i64 >> (64 - width))
            }
            ((_, Value::Scalar(_)), _) => None,
            ((_, Value::Pointer(pointer)), Role::Offset) => Some(pointer.placement.offset() as i64),
            ((_, Value::Pointer(pointer)), Role::Size) => Some(*pointer.placement.shape().get(dimension?)? as i64),
            ((_, Value::Pointer(pointer)), Role::Stride) => Some(*pointer.placement.strides().get(dimension?)? as i64),
            ((_, Value::Pointer(pointer)), _) => Some(BUFFER_START + pointer.start as i64),
        };
        let name = |position: usize| Some(parameters.get(position)?.name.clone());
        manifest::admit(self.kernel, self.conditions, &name, &number).map_err(|broken| {
            usage(self.loc, broken.to_string()).help("compile it without `--assume-aligned` for such arguments")
        })
    }
}
