//! Reading text: where errors point, odd encodings, and the limits.

mod common;

use laneflow_ir::Context;
use laneflow_ir::text::MAX_NESTING;
use proptest::prelude::*;

/// The module printed again, or the first line of the error.
fn reprint(source: &str) -> Result<String, String> {
    let cx = Context::new();
    let first_line = |error: laneflow_ir::Diagnostic| error.render(&cx).lines().next().unwrap().to_owned();
    common::read(&cx, source).map(|module| common::show(&cx, &module)).map_err(first_line)
}

#[track_caller]
fn assert_refused(source: &str, place: &str, cause: &str) {
    let error = reprint(source).expect_err(source);
    assert!(error.starts_with(&format!("in.mlir:{place}: error: ")) && error.contains(cause), "{error}");
}

/// A function whose second line is `body`.
fn function(body: &str) -> String {
    format!("func.func @f(%a: i32, %c: i1) {{\n{body}\nreturn\n}}")
}

#[test]
fn parse_errors_point_at_the_token() {
    for (body, place, cause) in [
        ("%0 = arith.addi %a, %b : i32", "2:21", "`%b` is not defined"),
        ("%0 = arith.addi %a, %a : i64", "2:17", "has type i32, but is used as i64"),
        ("%0 = arith.addi %a %a : i32", "2:20", "expected `,`"),
        ("%0 = arith.adi %a, %a : i32", "2:6", "unknown op `arith.adi`"),
        ("%a = arith.constant 1 : i32", "2:1", "redefinition of `%a`"),
        ("%0 = arith.constant 256 : i8", "2:21", "does not fit i8"),
        ("%0:2 = arith.constant 1 : i8", "2:1", "1 results, but 2 are named"),
        ("%0 = arith.constant dense<[1]> : vector<2xi8>", "2:27", "1 items, but the type has 2"),
        ("%0 = ub.poison : vector<0xi8>", "2:25", "sizes above 0"),
        ("%0 = ub.poison : memref<2xi8, affine_map<(i, j) -> (i)>>", "2:29", "each of its dimensions"),
        ("%0 = ub.poison {a = #missing} : i8", "2:21", "alias `#missing` is not defined"),
        ("scf.if %b { %b = arith.constant true }", "2:8", "`%b` is not defined here"),
        ("cf.br ^nowhere", "2:7", "no block `^nowhere`"),
    ] {
        assert_refused(&function(body), place, cause);
    }
}

#[test]
fn verifier_errors_point_at_the_op() {
    for (body, place, cause) in [
        ("%0 = arith.addi %1, %a : i32\n%1 = arith.addi %a, %a : i32", "2:6", "does not dominate"),
        (
            "cf.cond_br %c, ^x, ^y\n^x:\n%0 = ub.poison : i32\ncf.br ^y\n^y:\n%1 = math.absi %0 : i32",
            "7:6",
            "does not dominate",
        ),
        ("%0 = arith.addf %a, %a : i32", "2:6", "of type float"),
        ("return %a : i32", "2:1", "the function returns ()"),
        ("return", "2:1", "must be the last op"),
        ("call @g() : () -> ()", "2:1", "calls `@g`"),
        ("call @f(%a) : (i32) -> ()", "2:1", "the function takes (i32, i1)"),
        ("%0 = scf.if %c -> i32 { scf.yield %a : i32 }", "2:6", "needs an else region"),
        ("cf.br ^x(%c : i1)\n^x(%b: i32):", "2:1", "the block takes (i32)"),
        ("%0 = \"arith.addi\"(%a) : (i32) -> i32", "2:6", "lacks its `rhs`"),
    ] {
        assert_refused(&function(body), place, cause);
    }
}

#[test]
fn the_first_of_several_errors_is_reported() {
    let functions: String = (0..64).map(|n| format!("func.func @f{n}() {{ bad }}\n")).collect();
    assert_refused(&functions, "1:19", "expected an op");
}

const SAMPLE: &str = r#"#map = affine_map<(i)[n] -> (i * 2 + n)>
func.func @"größe"(%m: memref<4x4xf32>, %i: index) attributes {note = "π ≈ 3"} {
  // Ünïcödé } in a comment
  %j = affine.apply #map(%i)[%i]
  %s = memref.subview %m[%j, 0] [1, 4] [1, 1] : memref<4x4xf32> to memref<4xf32, strided<[1], offset: ?>>
  %f = arith.constant 1.5 : f32
  scf.forall (%k) in (4) {
    %v = vector.transfer_read %m[%k, %i], %f : memref<4x4xf32>, vector<2x4xf32>
    %t = vector.transpose %v, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
    %e = vector.extract %t[3, 1] : f32 from vector<4x2xf32>
    "other.op"(%e) {a = #other.attr<1,
      2>} : (f32) -> ()
  }
  return
}
"#;

#[test]
fn text_that_is_not_ascii_is_kept() {
    let printed = reprint(SAMPLE).unwrap();
    assert!(printed.contains("@\"größe\"") && printed.contains("\"π ≈ 3\""), "{printed}");
    assert_eq!(reprint(&printed), Ok(printed));
    assert_refused(&function("%0 = ub.poison : é"), "2:18", "expected a type");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(reprint(&windows(SAMPLE)), Ok(reprint(SAMPLE).unwrap()));
    assert_refused(&windows(&function("%0 = math.absi %b : i32")), "2:16", "not defined");
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_beyond() {
    for (before, open, inner, close, after) in [
        ("", "scf.if %c {", "", "}", ""),
        ("%0 = ub.poison : ", "tuple<", "i1", ">", ""),
        ("%0 = ub.poison {a = ", "[", "1", "]", "} : i1"),
        ("%0 = ub.poison {a = affine_map<(i) -> (", "(1 + ", "i", ")", ")>} : i1"),
    ] {
        let nested = |depth| function(&[before, &open.repeat(depth), inner, &close.repeat(depth), after].concat());
        assert_eq!(reprint(&nested(MAX_NESTING - 10)).err(), None);
        let error = reprint(&nested(100 * MAX_NESTING)).unwrap_err();
        assert!(error.contains(&MAX_NESTING.to_string()), "{error}");
    }
}

#[test]
fn a_long_affine_sum_is_not_nesting() {
    let source = function(&format!("%0 = ub.poison {{a = affine_map<(i) -> (i{})>}} : i1", " + i".repeat(50_000)));
    assert_eq!(reprint(&source).unwrap().matches("+ d0").count(), 50_000);
}

proptest! {
    #[test]
    fn damaged_text_is_refused_or_prints_stably(at in 0..SAMPLE.chars().count(), cut in 0..4usize, patch in "[-0-9?x%,<>(){}\\[\\]\" ]{0,2}") {
        let damaged: String = SAMPLE.chars().take(at).chain(patch.chars()).chain(SAMPLE.chars().skip(at + cut)).collect();
        match reprint(&damaged) {
            Ok(printed) => prop_assert_eq!(reprint(&printed), Ok(printed)),
            Err(error) => prop_assert!(error.starts_with("in.mlir:"), "{}", error),
        }
    }
}

#[test]
fn a_line_that_repeats_another_is_read_for_itself() {
    let read = |lines: &[&str]| reprint(&function(&format!("%b = arith.addi %a, %a : i32\n{}", lines.join("\n"))));
    let swapped =
        read(&["%0 = arith.subi %a, %b : i32", "%1 = arith.subi %0, %a : i32", "%2 = arith.subi %1, %1 : i32"]);
    assert!(
        swapped
            .unwrap()
            .contains("subi %arg0, %0 : i32\n    %2 = arith.subi %1, %arg0 : i32\n    %3 = arith.subi %2, %2")
    );
    let mistyped = read(&["%0 = arith.subi %a, %b : i32", "%1 = arith.subi %a, %c : i32", "%2 = ub.poison : i1"]);
    assert!(mistyped.unwrap_err().contains("`%c` has type i1, but is used as i32"));
    let runs_on =
        read(&["%0 = ub.poison : i1", "%1 = \"x.y\"() : () -> i1", "%2 = \"x.y\"() : () -> i1", "loc(#none)"]);
    assert!(runs_on.unwrap_err().contains("`#none` is not defined as a location"));
    let quoted = [r#"%0 = "x.y"(%a) {s = "%b"} : (i32) -> i1"#, r#"%1 = "x.y"(%a) {s = "%c"} : (i32) -> i1"#];
    let quoted = read(&[quoted[0], quoted[1], "%2 = ub.poison : i1"]);
    assert!(quoted.unwrap().contains("s = \"%c\""));
}

/// Several tasks share the ops of a large function, and one may go on to the next function.
#[test]
fn a_large_function_is_checked_and_printed_like_a_small_one() {
    let function = |name: &str, steps: usize| {
        let step = |i: usize| {
            let call = format!("    %{i} = call @small(%arg0) : (i1) -> i1\n");
            let branch = format!("    scf.if %{i} {{\n      func.call @none() : () -> ()\n    }}\n");
            let label = format!("    cf.br ^bb{0}\n  ^bb{0}:\n", i / 1500 + 1);
            call + &branch + if i % 1500 == 1499 { &label } else { "" }
        };
        let steps: String = (0..steps).map(step).collect();
        format!("  func.func @{name}(%arg0: i1) -> i1 {{\n{steps}    return %0 : i1\n  }}\n")
    };
    let functions = [function("large", 3100), function("small", 2), function("again", 1100)].concat();
    let source = format!("module {{\n  func.func private @none()\n{functions}}}\n");
    assert!(reprint(&source).unwrap() == source);
    let flawed = source.replacen("    return", "    %x = arith.addf %0, %0 : i1\n    return", 1);
    assert!(reprint(&flawed).unwrap_err().contains("`arith.addf` needs `lhs` to be of type float"));
}
