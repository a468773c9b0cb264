//! The data that a kernel is given.

use std::fmt;

use laneflow_ir::{Context, FloatFormat, Type};

use crate::fallible;
use crate::float::Float;

/// The low `bits` bits, from 1 to 64.
pub(crate) fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// The number that the low `bits` bits stand for in two's complement.
pub(crate) fn signed(word: u64, bits: u32) -> i64 {
    (word << (64 - bits)) as i64 >> (64 - bits)
}

/// The little-endian number in up to eight bytes.
#[inline]
pub(crate) fn word(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// Calls `visit` with the coordinates of each element of a shape, in row-major order.
pub(crate) fn each_position(shape: &[usize], mut visit: impl FnMut(&[usize])) {
    let mut position = smallvec::SmallVec::<[usize; 4]>::from_elem(0, shape.len());
    for _ in 0..shape.iter().product() {
        visit(&position);
        for (coordinate, &size) in position.iter_mut().zip(shape).rev() {
            *coordinate += 1;
            if *coordinate < size {
                break;
            }
            *coordinate = 0;
        }
    }
}

/// The row-major number of the element at these coordinates.
pub(crate) fn linear(position: impl IntoIterator<Item = usize>, shape: &[usize]) -> usize {
    position.into_iter().zip(shape).fold(0, |number, (coordinate, size)| number * size + coordinate)
}

/// A shape as a type has it before its element: `8x16x`.
pub(crate) fn shape_text(shape: &[usize]) -> String {
    shape.iter().map(|size| format!("{size}x")).collect()
}

/// The type of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Element {
    /// An integer of 1 to 64 bits, of any signedness. An `index` has 64.
    Int(u32),
    /// A float of up to 64 bits. A `tf32` is held as an `f32`.
    Float(FloatFormat),
}

impl Element {
    /// The element that a scalar type is, if the simulator has it.
    pub(crate) fn of(cx: &Context, ty: Type) -> Option<Self> {
        let element = cx.float_format(ty).map(Self::Float).or(cx.int_width(ty).map(Self::Int))?;
        element.is_supported().then_some(element)
    }

    fn is_supported(self) -> bool {
        (1..=64).contains(&self.bits())
    }

    /// The bits that it takes in a register.
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Float(format) => format.storage_bits(),
        }
    }

    /// The bytes that it takes in an [`Array`].
    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8).next_power_of_two() as usize
    }

    /// The number that some bits stand for. An integer is signed, unless it has one bit.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Int(1) => bits as f64,
            Self::Int(width) => signed(bits, width) as f64,
            Self::Float(format) => Float::new(format).decode(bits),
        }
    }

    /// The bits of the nearest float, or of the integer that `number` truncates and wraps to.
    pub fn encode(self, number: f64) -> u64 {
        match self {
            Self::Int(width) => number as i64 as u64 & mask(width),
            Self::Float(format) => Float::new(format).encode(number),
        }
    }

    /// The number that some bits stand for, as text.
    pub fn show(self, bits: u64) -> String {
        match self {
            Self::Int(width @ 2..) => signed(bits, width).to_string(),
            Self::Float(format) if format != FloatFormat::F64 => format!("{:?}", self.decode(bits) as f32),
            Self::Float(_) => format!("{:?}", self.decode(bits)),
            Self::Int(_) => bits.to_string(),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(format) => f.write_str(format.name()),
        }
    }
}

/// Numbers in row-major order. With no dimensions it is a scalar.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    element: Element,
    shape: Vec<usize>,
    pub(crate) bytes: Vec<u8>,
}

fn size_of_array(element: Element, shape: &[usize]) -> Option<usize> {
    element.is_supported().then_some(())?;
    shape.iter().try_fold(element.bytes(), |size, &length| size.checked_mul(length))
}

impl Array {
    /// The array with these little-endian bytes. `None` if they are too few or too many, or the element is too wide.
    pub fn from_bytes(element: Element, shape: &[usize], bytes: Vec<u8>) -> Option<Self> {
        (size_of_array(element, shape)? == bytes.len()).then(|| Self { element, shape: shape.to_vec(), bytes })
    }

    /// The array whose element number `i` has the bits `bits(i)`.
    ///
    /// # Panics
    /// Where [`Self::try_from_fn`] gives `None`.
    pub fn from_fn(element: Element, shape: &[usize], bits: impl FnMut(usize) -> u64) -> Self {
        Self::try_from_fn(element, shape, bits).expect("an array has elements of 1 to 64 bits, and fits in memory")
    }

    /// Like [`Self::from_fn`]. `None` if there is not enough memory, or the element has no bits or more than 64.
    pub fn try_from_fn(element: Element, shape: &[usize], bits: impl FnMut(usize) -> u64) -> Option<Self> {
        let size = size_of_array(element, shape)?;
        Some(Self { element, shape: shape.to_vec(), bytes: fallible::filled(0, size).ok()? }.filled(bits))
    }

    fn filled(mut self, mut bits: impl FnMut(usize) -> u64) -> Self {
        let size = self.element.bytes();
        let kept = mask(self.element.bits());
        for (number, place) in self.bytes.chunks_exact_mut(size).enumerate() {
            place.copy_from_slice(&(bits(number) & kept).to_le_bytes()[..size]);
        }
        self
    }

    /// A copy. `None` if there is not enough memory.
    pub fn try_clone(&self) -> Option<Self> {
        Some(Self { element: self.element, shape: self.shape.clone(), bytes: fallible::copy(&self.bytes).ok()? })
    }

    /// The type of each element.
    pub fn element(&self) -> Element {
        self.element
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements, each in [`Element::bytes`] little-endian bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bits of each element.
    pub fn bits(&self) -> impl ExactSizeIterator<Item = u64> {
        let kept = mask(self.element.bits());
        self.bytes.chunks_exact(self.element.bytes()).map(move |bytes| word(bytes) & kept)
    }

    /// Each element, as [`Element::decode`] gives it.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = f64> {
        self.bits().map(|bits| self.element.decode(bits))
    }

    /// The same numbers, as [`Element::encode`] makes them.
    pub fn converted(&self, element: Element) -> Self {
        let mut numbers = self.numbers();
        Self::from_fn(element, &self.shape, |_| element.encode(numbers.next().expect("the shape is the same")))
    }
}
