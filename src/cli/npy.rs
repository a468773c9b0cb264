//! Arrays in numpy's `.npy` files.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use laneflow::Argument;
use laneflow::ir::FloatFormat;
use laneflow::sim::{Array, Element};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriteOptions, WriterBuilder};

/// The element that holds numbers of a numpy type. Raw data, which is how numpy saves `bfloat16`, counts as integers.
fn element(ty: &TypeStr) -> Option<Element> {
    Some(match (ty.type_char(), ty.size_field()) {
        (TypeChar::Bool, _) => Element::Int(1),
        (TypeChar::Int | TypeChar::Uint | TypeChar::RawData, bytes @ (1 | 2 | 4 | 8)) => Element::Int(8 * bytes as u32),
        (TypeChar::Float, bytes) => Element::Float(
            Argument::NUMPY_FLOATS.into_iter().find(|format| u64::from(format.storage_bits() / 8) == bytes)?,
        ),
        _ => return None,
    })
}

/// The start of a file, which holds the type in its header, and whether that is `float8_e5m2`.
///
/// `ml_dtypes` saves that as a float of one byte, which numpy itself cannot read back. It is made raw data here.
fn start(file: &mut impl Read) -> io::Result<(Vec<u8>, bool)> {
    const E5M2: &[u8] = b"{'descr': '<f1'";
    let mut start = Vec::new();
    file.take(32).read_to_end(&mut start)?;
    let found = start.windows(E5M2.len()).position(|text| text == E5M2);
    if let Some(at) = found {
        start[at..][..E5M2.len()].copy_from_slice(b"{'descr': '|V1'");
    }
    Ok((start, found.is_some()))
}

/// The array in a file, and its numpy type.
pub fn read(path: &Path) -> io::Result<(Array, TypeStr)> {
    let mut file = BufReader::new(File::open(path)?);
    let (start, is_e5m2) = start(&mut file)?;
    let mut file = start.as_slice().chain(file);
    let header = NpyHeader::from_reader(&mut file)?;
    let numbers = if let DType::Plain(ty) = header.dtype() { element(&ty).map(|element| (element, ty)) } else { None };
    let (element, ty) =
        numbers.ok_or_else(|| io::Error::other(format!("no kernel takes {}", header.dtype().descr())))?;
    let element = if is_e5m2 { Element::Float(FloatFormat::F8E5M2) } else { element };
    let (shape, mut bytes): (Vec<_>, _) = (header.shape().iter().map(|&size| size as usize).collect(), Vec::new());
    file.read_to_end(&mut bytes)?;
    if ty.endianness() == Endianness::Big {
        bytes.chunks_mut(element.bytes()).for_each(<[u8]>::reverse);
    }
    let array = Array::from_bytes(element, &shape, bytes)
        .ok_or_else(|| io::Error::other("its length does not match its shape"))?;
    if header.order() == Order::C {
        return Ok((array, ty));
    }
    let (stored, dims): (Vec<_>, _) = (array.bits().collect(), shape.iter().zip(header.strides()).rev());
    let place = |number| {
        dims.clone()
            .fold((0, number), |(sum, rest), (size, &stride)| (sum + rest % size * stride as usize, rest / size))
            .0
    };
    Ok((Array::from_fn(element, &shape, |number| stored[place(number)]), ty))
}

/// Writes an array in the type that it was read as. One that was not read, of a type that numpy lacks, becomes `f32`.
pub fn write(out: &mut dyn Write, array: &Array, read_as: Option<&TypeStr>) -> io::Result<()> {
    let (letter, bytes) = match (read_as, array.element()) {
        (Some(ty), _) => (ty.type_char().to_str(), ty.size_field() as usize),
        (_, Element::Int(1)) => ("b", 1),
        (_, own @ Element::Int(_)) => ("i", own.bytes()),
        (_, own @ Element::Float(format)) if Argument::NUMPY_FLOATS.contains(&format) => ("f", own.bytes()),
        _ => ("f", 4),
    };
    let ty: TypeStr = format!("<{letter}{bytes}").parse().map_err(io::Error::other)?;
    let widened = (bytes != array.element().bytes()).then(|| array.converted(Element::Float(FloatFormat::F32)));
    let shape: Vec<_> = array.shape().iter().map(|&size| size as u64).collect();
    let header = WriteOptions::new_header_only().dtype(DType::Plain(ty)).shape(&shape);
    header.writer(out).write_header_only()?.write_all(widened.as_ref().unwrap_or(array).bytes())
}
