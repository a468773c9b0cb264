//! Runs the built code on the host, with estimates as bad as OpenCL allows.

use laneflow_ir::{AttrKind, text};

use super::*;
use laneflow_lowering::spirv::mangling;

/// The function `result` of the `f32`s `%x` and `%y`, expanded.
fn expanded(cx: &Context, result: &str) -> Body {
    let source = format!("llvm.func @f(%x: f32, %y: f32) -> f32 {{\n%r = {result}\nllvm.return %r : f32\n}}");
    let module = text::parse(cx, cx.add_source("test", source).unwrap()).unwrap();
    let mut body = module[module.functions(module.top())[0]].clone();
    expand(cx, &mut body);
    body
}

/// Every estimate is `units` off in the last place.
fn evaluate(cx: &Context, body: &Body, arguments: [f32; 2], units: i32) -> f32 {
    let estimate = |exact: f64| match exact as f32 {
        nearest if nearest.is_normal() => f32::from_bits(nearest.to_bits().wrapping_add_signed(units)).into(),
        _ => exact,
    };
    let entry = body.entry().unwrap();
    let mut values = vec![0.0; body.value_count()];
    for (parameter, argument) in body.arguments(entry).iter().zip(arguments) {
        values[parameter.as_u32() as usize] = argument.into();
    }
    for op in body.ops(entry).map(|op| body.op(cx, op)) {
        let at = |index| values[op.operand(index).as_u32() as usize];
        let exact: f64 = match op.text(llvm::Call::callee).map_or(op.name(), |callee| mangling::split(callee).0) {
            "llvm.return" => return at(0) as f32,
            "llvm.mlir.constant" => match cx[op.get(llvm::Constant::value).unwrap()] {
                AttrKind::Float(bits, Type::F32) => f32::from_bits(bits as u32).into(),
                AttrKind::Float(bits, _) => f64::from_bits(bits as u64),
                _ => panic!("a constant that is no float"),
            },
            "llvm.fpext" | "llvm.fptrunc" => at(0),
            "llvm.fneg" => -at(0),
            "llvm.fmul" => at(0) * at(1),
            "llvm.fdiv" => at(0) * estimate(1.0 / at(1)),
            "llvm.fcmp" if FloatPredicate::of(op) == Some(FloatPredicate::Olt) => (at(0) < at(1)).into(),
            "llvm.fcmp" if FloatPredicate::of(op) == Some(FloatPredicate::Oeq) => (at(0) == at(1)).into(),
            "llvm.or" | "__spirv_ocl_fmax" => at(0).max(at(1)),
            "llvm.select" => at(if at(0) == 1.0 { 1 } else { 2 }),
            "__spirv_ocl_fabs" => at(0).abs(),
            "__spirv_ocl_fma" => at(0).mul_add(at(1), at(2)),
            "__spirv_ocl_rsqrt" => estimate(1.0 / at(0).sqrt()),
            other => panic!("cannot evaluate `{other}`"),
        };
        values[op.result().as_u32() as usize] =
            if op.result_type() == Type::F32 { (exact as f32).into() } else { exact };
    }
    panic!("the function does not return")
}

/// Numbers of either sign at the edges of the format, and small integers, whose quotients are often exact or ties.
fn edges() -> Vec<f32> {
    let limits = [f32::MIN_POSITIVE, 1.0, 2.0, 4.0, f32::MAX, f32::INFINITY];
    let near_limits = limits.into_iter().flat_map(|limit| [limit.next_down(), limit, limit.next_up()]);
    let integers = [0, 1, 2, 3, 5, 6, 7, 10, 41, 49, 82, 98, 147, 294];
    let small = integers.into_iter().flat_map(|number| [number as f32, f32::from_bits(number)]);
    near_limits.chain(small).chain([f32::NAN]).flat_map(|number| [number, -number]).collect()
}

/// Bit patterns spread over all exponents and fractions.
fn scattered(stride: u32) -> impl Iterator<Item = f32> {
    (0..5000_u32).map(move |index| f32::from_bits(index.wrapping_mul(stride)))
}

fn assert_computes(result: &str, reference: fn(f32, f32) -> f32, arguments: impl Iterator<Item = [f32; 2]>) {
    let cx = Context::new();
    let body = expanded(&cx, result);
    for [x, y] in arguments {
        let wanted = reference(x, y);
        for units in [-3, 0, 3] {
            let found = evaluate(&cx, &body, [x, y], units);
            let is_same = found.to_bits() == wanted.to_bits() || found.is_nan() && wanted.is_nan();
            assert!(is_same, "`{result}` of {x:e} and {y:e} is {wanted:e}, not {found:e}, with estimates {units} off");
        }
    }
}

#[test]
fn quotients_are_correctly_rounded() {
    let pairs = edges().into_iter().flat_map(|x| edges().into_iter().map(move |y| [x, y]));
    let random = scattered(0x9E37_79B9).zip(scattered(0x85EB_CA6B)).map(<[f32; 2]>::from);
    assert_computes("llvm.fdiv %x, %y : f32", |x, y| x / y, pairs.chain(random));
}

#[test]
fn roots_are_correctly_rounded() {
    let numbers = edges().into_iter().chain(scattered(0x9E37_79B9));
    assert_computes("llvm.intr.sqrt(%x) : (f32) -> f32", |x, _| x.sqrt(), numbers.map(|x| [x, 0.0]));
}
