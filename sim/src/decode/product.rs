//! Matrix products, and matrices that are spread over registers and lanes.

use laneflow_ir::{FloatFormat, OpRef};

use super::decoder::Decoder;
use super::types::{Result, unknown};
use crate::Element;
use crate::array::{mask, signed};
use crate::float::Float;
use crate::registers::{MOST_LANES, Slots};

/// Where an element lies: a word of the registers, and a shift within it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    word: u32,
    shift: u32,
}

impl Place {
    /// The element, with any bits above it.
    #[inline]
    pub fn read(self, regs: &[u64]) -> u64 {
        regs[self.word as usize] >> self.shift
    }

    /// Sets an element that is zero.
    #[inline]
    pub fn add(self, regs: &mut [u64], bits: u64) {
        regs[self.word as usize] |= bits << self.shift;
    }
}

/// Registers that hold elements of `bits` bits, several to each if they are wider, the lowest first.
#[derive(Clone, Copy)]
pub(super) struct Packed {
    pub slots: Slots,
    pub register_bits: u32,
    pub bits: u32,
}

impl Packed {
    pub fn plain(slots: Slots, bits: u32) -> Self {
        Self { slots, register_bits: bits, bits }
    }

    /// Where a lane has its element number `index`. `None` if it has fewer.
    pub fn place(self, lane: usize, index: usize) -> Option<Place> {
        let each = (self.register_bits / self.bits) as usize;
        let register =
            index.checked_div(each).filter(|&register| register < self.slots.count && lane < self.slots.lanes)?;
        Some(Place { word: self.slots.at(register, lane) as u32, shift: (index % each) as u32 * self.bits })
    }

    /// The places of a matrix in row-major order, from the lane and the index of each element.
    pub fn matrix(
        self,
        [rows, columns]: [usize; 2],
        mut at: impl FnMut(usize, usize) -> (usize, usize),
    ) -> Option<Vec<Place>> {
        let place = |number| {
            let (lane, index) = at(number / columns, number % columns);
            self.place(lane, index)
        };
        (0..rows * columns).map(place).collect()
    }

    /// Like [`Self::matrix`], where each lane keeps its elements in row-major order.
    pub fn dealt(self, shape: [usize; 2], owner: impl Fn(usize, usize) -> usize) -> Option<Vec<Place>> {
        let mut held = [0; MOST_LANES];
        self.matrix(shape, |row, column| {
            let lane = owner(row, column).min(MOST_LANES - 1);
            held[lane] += 1;
            (lane, held[lane] - 1)
        })
    }
}

/// The type of a matrix's elements.
#[derive(Clone, Copy)]
pub(super) struct MatrixType {
    pub element: Element,
    pub is_unsigned: bool,
}

impl MatrixType {
    /// By the name that PTX and `xevm` use.
    pub fn named(name: &str) -> Option<Self> {
        let element = match name {
            "s4" | "u4" => Element::Int(4),
            "s8" | "u8" => Element::Int(8),
            "s32" => Element::Int(32),
            "e4m3" => Element::Float(FloatFormat::F8E4M3FN),
            "e5m2" => Element::Float(FloatFormat::F8E5M2),
            "f16" => Element::Float(FloatFormat::F16),
            "bf16" => Element::Float(FloatFormat::BF16),
            "tf32" => Element::Float(FloatFormat::TF32),
            "f32" => Element::Float(FloatFormat::F32),
            _ => return None,
        };
        Some(Self { element, is_unsigned: name.starts_with('u') })
    }

    pub fn bits(self) -> u32 {
        self.element.bits()
    }
}

/// A matrix in row-major order.
pub(super) struct Matrix {
    pub kind: MatrixType,
    pub places: Vec<Place>,
}

impl Matrix {
    fn floats<T>(&self, regs: &[u64], decode: impl Fn(Float, u64) -> T) -> Vec<T> {
        let Element::Float(format) = self.kind.element else { return Vec::new() };
        // The hardware ignores the bits below a `tf32`.
        let float = Float::new(format);
        let kept = mask(self.kind.bits()) & !(Float::new(format).unit() - 1);
        self.places.iter().map(|place| decode(float, place.read(regs) & kept)).collect()
    }

    fn ints(&self, regs: &[u64]) -> Vec<std::num::Wrapping<i64>> {
        let MatrixType { element, is_unsigned } = self.kind;
        let number =
            |word| if is_unsigned { (word & mask(element.bits())) as i64 } else { signed(word, element.bits()) };
        self.places.iter().map(|place| std::num::Wrapping(number(place.read(regs)))).collect()
    }
}

/// `a * b + c`, into `d`.
pub(super) struct Product {
    /// M, N and K.
    pub shape: [usize; 3],
    pub a: Matrix,
    pub b: Matrix,
    pub c: Option<Matrix>,
    pub d: Matrix,
    pub saturates: bool,
}

impl Product {
    /// Each sum takes its terms in the order of K. So a product gives the same bits however it is cut into instructions.
    fn sums<T>(&self, read: impl Fn(&Matrix) -> Vec<T>) -> impl Iterator<Item = T>
    where
        T: Copy + Default + std::ops::Mul<Output = T> + std::ops::AddAssign,
    {
        let [m, n, k] = self.shape;
        let a = read(&self.a);
        let b = read(&self.b);
        let mut sums = self.c.as_ref().map_or_else(|| vec![T::default(); m * n], read);
        for (sums, row) in sums.chunks_exact_mut(n).zip(a.chunks_exact(k)) {
            for (&factor, others) in row.iter().zip(b.chunks_exact(n)) {
                sums.iter_mut().zip(others).for_each(|(sum, &other)| *sum += factor * other);
            }
        }
        sums.into_iter()
    }

    fn compute(&self, regs: &[u64], out: &mut Vec<u64>) {
        let is_double = |matrix: &Matrix| matrix.kind.element == Element::Float(FloatFormat::F64);
        match self.d.kind.element {
            Element::Int(bits) => {
                let most = if self.saturates { (mask(bits) >> 1) as i64 } else { i64::MAX };
                out.extend(
                    self.sums(|matrix| matrix.ints(regs)).map(|sum| sum.0.clamp(!most, most) as u64 & mask(bits)),
                );
            }
            element if is_double(&self.a) || is_double(&self.d) => {
                out.extend(self.sums(|matrix| matrix.floats(regs, Float::decode)).map(|sum| element.encode(sum)));
            }
            element => {
                let sums = self.sums(|matrix| matrix.floats(regs, Float::decode_narrow));
                out.extend(sums.map(|sum| element.encode(sum.into())));
            }
        }
    }
}

impl Decoder<'_> {
    /// Computes a product into `out`. A whole tile is computed in the first lane, and copied to any others.
    pub(super) fn product(&mut self, op: OpRef<'_>, product: Option<Product>, out: Slots, is_on_tile: bool) -> Result {
        let is_float = |matrix: &Matrix| matches!(matrix.kind.element, Element::Float(_));
        let is_sound = |it: &Product| {
            let mut inputs = [&it.a, &it.b].into_iter().chain(&it.c);
            !it.shape.contains(&0) && inputs.all(|matrix| is_float(matrix) == is_float(&it.d))
        };
        let Some(product) = product.filter(is_sound) else { return unknown(op) };
        self.emit(product.shape.iter().product::<usize>() / 8 / out.lanes, move |m| {
            if !is_on_tile {
                m.meet()?;
            }
            m.scratch.clear();
            product.compute(&m.regs, &mut m.scratch);
            m.regs[out.words()].fill(0);
            product.d.places.iter().zip(&m.scratch).for_each(|(place, &bits)| place.add(&mut m.regs, bits));
            if is_on_tile && out.lanes > 1 {
                m.regs[out.words()].chunks_exact_mut(out.lanes).for_each(|words| words.fill(words[0]));
            }
            Ok(())
        });
        Ok(())
    }
}
