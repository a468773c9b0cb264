//! Affine arithmetic and the small floating-point formats.

use laneflow_ir::dialects::affine::{self, AffineOp};
use laneflow_ir::{Context, DYNAMIC, FloatFormat, text};

#[test]
fn affine_division_rounds_as_named() {
    for (lhs, rhs) in (-9..10).flat_map(|lhs| [-4, -1, 1, 3].map(|rhs| (lhs, rhs))) {
        let exact = lhs as f64 / rhs as f64;
        assert_eq!(AffineOp::FloorDiv.apply(lhs, rhs), Some(exact.floor() as i64));
        assert_eq!(AffineOp::CeilDiv.apply(lhs, rhs), Some(exact.ceil() as i64));
        assert_eq!(AffineOp::Mod.apply(lhs, rhs), (rhs > 0).then(|| lhs - rhs * exact.floor() as i64));
    }
    assert_eq!(AffineOp::CeilDiv.apply(1, 0), None);
    assert_eq!(AffineOp::FloorDiv.apply(i64::MIN, -1), None);
}

#[test]
fn maps_evaluate_and_give_strides() {
    let source = "func.func @f(%a: index, %m: memref<?x?xf32, affine_map<(i, j)[n] -> (i * n + (j + 2) * 3 - 1)>>) {
        %0 = affine.min affine_map<(i)[n] -> (10 - i - 2 * n, -i mod 4)>(%a)[%a]
        return
    }";
    let cx = Context::new();
    let module = text::parse(&cx, cx.add_source("in.mlir", source).unwrap()).unwrap();
    let body = &module[module.functions(module.top())[0]];
    let least = body.op(&cx, body.first_op(body.entry().unwrap()).unwrap());
    assert_eq!([[1, 0], [1, 5]].map(|operands| affine::evaluate(least, &operands)), [Some(3), Some(-1)]);
    let memref = body.ty(body.arguments(body.entry().unwrap())[1]);
    assert_eq!(cx.strides(memref), Some(([DYNAMIC, 3][..].into(), 5)));
}

#[test]
fn every_small_float_encodes_to_its_own_bits() {
    use FloatFormat::*;
    for (format, greatest) in [
        (F8E5M2Fnuz, 57344.0),
        (F8E4M3Fnuz, 240.0),
        (F8E4M3B11Fnuz, 30.0),
        (F8E8M0Fnu, 2f64.powi(127)),
        (F6E2M3FN, 7.5),
        (F6E3M2FN, 28.0),
        (F4E2M1FN, 6.0),
    ] {
        let numbers: Vec<f64> = (0..1 << format.storage_bits()).map(|bits| format.decode(bits).unwrap()).collect();
        assert_eq!(numbers.iter().copied().fold(0.0, f64::max), greatest);
        for (bits, number) in (0..).zip(numbers) {
            assert_eq!(format.encode(number), Some(bits), "{number} in {}", format.name());
        }
    }
}
