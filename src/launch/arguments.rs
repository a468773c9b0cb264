//! From what a caller gives, or leaves to chance, to one array for each parameter.

use fastrand::Rng;

use crate::ir::{Diagnostic, FloatFormat, Loc, Result};
use crate::sim::{Array, Element, Parameter, Passing};

/// The size of a dimension that neither the type nor the caller gives.
const DYNAMIC_SIZE: usize = 64;
const MOST_ELEMENTS: usize = 1 << 28;

/// What to pass for a parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Argument {
    /// These elements. Where the parameter's type is one that numpy lacks, `f32`s are rounded to it, and integers of its
    /// width are its bits.
    Array(Array),
    /// A scalar integer or float.
    Int(i128),
    /// A scalar float.
    Float(f64),
    /// Seeded numbers. The shape is needed only where the type has none; a dynamic size is 64 by default.
    Random(Option<Vec<usize>>),
    /// Zeros, in a shape as for [`Self::Random`].
    Zeros(Option<Vec<usize>>),
}

/// How random numbers are drawn.
#[derive(Clone, Copy)]
pub(super) struct Style {
    /// The least and the greatest integer in an array.
    elements: (i64, i64),
    /// The same for a scalar.
    scalars: (i64, i64),
    /// Whether floats have so few digits that most sums are exact, in any order.
    pub is_coarse: bool,
}

impl Style {
    pub const FIRST: Self = Self { elements: (i64::MIN, i64::MAX), scalars: (4, 16), is_coarse: false };

    /// Each is likelier than the one before to suit a kernel that uses its integers as offsets, counts or divisors.
    pub const ALL: [Self; 4] = [
        Self::FIRST,
        Self { elements: (0, 7), scalars: (2, 4), is_coarse: false },
        Self { elements: (1, 3), scalars: (1, 2), is_coarse: false },
        Self { elements: (0, 1), scalars: (0, 0), is_coarse: false },
    ];

    fn draw(self, rng: &mut Rng, element: Element, (least, greatest): (i64, i64)) -> u64 {
        match element {
            Element::Int(1) => rng.bool().into(),
            // Wide integers stay small, since they may count the trips of a loop.
            Element::Int(17..) => rng.i64(least.max(-100)..=greatest.min(100)) as u64,
            Element::Int(_) => rng.i64(least..=greatest) as u64,
            _ if self.is_coarse => element.encode(f64::from(rng.i8(-127..=127)) / 64.0),
            _ => element.encode(rng.f64() * 4.0 - 2.0),
        }
    }
}

pub(super) fn make(
    kernel: Loc,
    parameters: &[Parameter],
    given: &[Argument],
    seed: u64,
    mut style: Style,
) -> Result<Vec<Array>> {
    if given.len() != parameters.len() {
        let list: Vec<_> =
            parameters.iter().map(|parameter| format!("%{}: {}", parameter.name, parameter.ty)).collect();
        let message = format!("the kernel takes {} arguments, but is given {}", parameters.len(), given.len());
        return Err(Diagnostic::error(kernel, message).help(format!("give one for each of ({})", list.join(", "))));
    }
    // Beside memrefs of any size, an integer is likely to be one of their sizes.
    let is_dynamic =
        |parameter: &Parameter| matches!(&parameter.passing, Passing::Memref(_, shape) if shape.contains(&None));
    if parameters.iter().any(is_dynamic) && style.scalars == Style::FIRST.scalars {
        style.scalars = (DYNAMIC_SIZE as i64, DYNAMIC_SIZE as i64);
    }
    // Each parameter has its own stream, so that giving one argument leaves the others as they were.
    let mut seeds = Rng::with_seed(seed);
    let one = |(parameter, argument): (&Parameter, &Argument)| {
        array(parameter, argument, &mut seeds.fork(), style).map_err(|flaw| {
            Diagnostic::error(parameter.loc, format!("`%{}` is a `{}`, {flaw}", parameter.name, parameter.ty))
        })
    };
    parameters.iter().zip(given).map(one).collect()
}

fn array(parameter: &Parameter, argument: &Argument, rng: &mut Rng, style: Style) -> Result<Array, String> {
    let scalar = |element: Element, bits| Array::from_fn(element, &[], |_| bits);
    let (element, sizes) = match &parameter.passing {
        Passing::Scalar(element) => (Some(*element), &[][..]),
        Passing::Memref(element, shape) => (Some(*element), &shape[..]),
        _ => (None, &[][..]),
    };
    let array = match (argument, element) {
        (Argument::Array(array), Some(element)) if !parameter.takes(array) => adapt(array, element),
        (Argument::Array(array), _) => array.clone(),
        (_, None) => return Err("so it needs an array that says what it points to".into()),
        (Argument::Int(_) | Argument::Float(_), _) if !sizes.is_empty() => {
            return Err("but is given a single number".into());
        }
        (&Argument::Int(number), Some(element @ Element::Int(bits))) => {
            if !(-1 << (bits - 1)..1 << bits).contains(&number) {
                return Err(format!("which cannot hold {number}"));
            }
            scalar(element, number as u64)
        }
        (Argument::Float(number), Some(Element::Int(_))) => return Err(format!("but is given {number:?}")),
        (&Argument::Int(number), Some(element)) => scalar(element, element.encode(number as f64)),
        (&Argument::Float(number), Some(element)) => scalar(element, element.encode(number)),
        (Argument::Random(shape) | Argument::Zeros(shape), Some(element)) => {
            let shape =
                shape.clone().unwrap_or_else(|| sizes.iter().map(|size| size.unwrap_or(DYNAMIC_SIZE)).collect());
            if shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size.max(1))) > MOST_ELEMENTS {
                return Err(format!("but a generated argument has at most {MOST_ELEMENTS} elements"));
            }
            let (range, is_zero) =
                (if shape.is_empty() { style.scalars } else { style.elements }, matches!(argument, Argument::Zeros(_)));
            Array::from_fn(element, &shape, |_| if is_zero { 0 } else { style.draw(rng, element, range) })
        }
    };
    if !parameter.takes(&array) {
        let sizes: String = array.shape().iter().map(|size| format!("{size}x")).collect();
        return Err(format!("but is given {sizes}{}", array.element()));
    }
    Ok(array)
}

/// An array as one of a type that numpy lacks, if it stands for one.
fn adapt(array: &Array, element: Element) -> Array {
    let numpy_has = |element| match element {
        Element::Float(format) => matches!(format, FloatFormat::F16 | FloatFormat::F32 | FloatFormat::F64),
        _ => true,
    };
    match array.element() {
        _ if numpy_has(element) => array.clone(),
        Element::Float(FloatFormat::F32) => array.converted(element),
        Element::Int(bits) if bits == element.bits() => {
            let mut all = array.bits();
            Array::from_fn(element, array.shape(), |_| all.next().unwrap_or(0))
        }
        _ => array.clone(),
    }
}
