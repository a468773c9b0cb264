//! What must hold of every generated kernel.

use laneflow::ir::FloatFormat;
use laneflow::sim::{self, Array};
use laneflow::{Argument, CheckError, CheckOptions, Chip, Options};

use super::{Element, INPUT_BOUND, Kernel, Parameter};

impl Kernel {
    /// Whether the kernel compiles for both vendors, and computes there what it does as tile code. Gives the number
    /// of elements that it changes: with none, it has only been compiled.
    pub fn check(&self) -> Result<usize, String> {
        let mut changed = 0;
        for target in [Chip::Pvc, "sm_80".parse().expect("a chip")] {
            let mut options = CheckOptions::new(target);
            (options.run.arguments, options.run.subgroups) = (self.arguments(), Some(self.subgroups as u32));
            options.tolerance = Some(0.0);
            match laneflow::check(&self.text, &options) {
                // A store may miss its buffer, or write what was there.
                Err(CheckError::NotChecked(error)) if error.cause().text.contains("changes none") => {}
                other => changed = other.map_err(|error| format!("{target}: {error}"))?[0].changed,
            }
        }
        laneflow::compile(&self.text, &Options::new(Chip::Pvc)).map_err(|error| format!("SPIR-V: {error}"))?;
        Ok(changed)
    }

    fn arguments(&self) -> Vec<Argument> {
        let mut rng = fastrand::Rng::with_seed(0);
        let argument = |parameter: &Parameter| match parameter {
            Parameter::Index(number) => Argument::Int((*number).into()),
            Parameter::Buffer { shape, element } => {
                let (element, shape) =
                    (simulated(*element), shape.iter().map(|&size| size as usize).collect::<Vec<_>>());
                Argument::Array(Array::from_fn(element, &shape, |_| {
                    element.encode(rng.i64(-INPUT_BOUND..=INPUT_BOUND) as f64)
                }))
            }
        };
        self.parameters.iter().map(argument).collect()
    }
}

fn simulated(element: Element) -> sim::Element {
    sim::Element::Float(match element {
        Element::F16 => FloatFormat::F16,
        Element::Bf16 => FloatFormat::BF16,
        Element::F32 => FloatFormat::F32,
        Element::F64 => FloatFormat::F64,
        _ => return sim::Element::Int(8 * element.bytes() as u32),
    })
}
