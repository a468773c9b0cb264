//! The engine on LLVM IR. A `; %name is FACT` comment states the fact of the value with that name.

#![cfg(feature = "llvm")]

use laneflow_analysis::int::Ranges;
use laneflow_analysis::{Func, Host, Liveness, Solver};
use laneflow_ir::Context;
use laneflow_lowering::llvm::host::Program;

fn check(source: &str) {
    let cx = Context::new();
    let program =
        Program::read(&cx, "test.ll", source.as_bytes()).unwrap_or_else(|error| panic!("{}", error.render(&cx)));
    let solver = Solver::new(&program);
    let ranges = solver.forward(&Ranges);
    let live = solver.backward(&Liveness);
    assert_eq!((solver.check_forward(&Ranges, &ranges), solver.check_backward(&Liveness, &live)), (Ok(()), Ok(())));
    for claim in source.split("; %").skip(1) {
        let (name, expected) = claim.lines().next().unwrap().split_once(" is ").unwrap();
        let functions = (0..program.function_count() as u32).map(Func);
        let mut values = functions.flat_map(|func| program.values(func).map(move |value| (func, value)));
        let (func, value) = values.find(|&(func, value)| &program.value_name(func, value)[1..] == name).unwrap();
        let found = match (expected, ranges.fact(func, value).range()) {
            ("live" | "dead", _) => if *live.fact(func, value) { "live" } else { "dead" }.to_owned(),
            (_, Some(range)) => format!("{}..={}", range.signed_min(), range.signed_max()),
            (_, None) => ranges.fact(func, value).to_string(),
        };
        assert_eq!(found, expected, "%{name}");
    }
}

#[test]
fn loops_switches_and_selects() {
    check(
        "define i32 @f(i8 %x) {
        entry:
          br label %loop
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %loop ] ; %i is 0..=9
          %idle = phi i32 [ 0, %entry ], [ %more, %loop ] ; %idle is dead
          %more = add i32 %idle, 1
          %next = add nuw nsw i32 %i, 1 ; %next is live
          %again = icmp ult i32 %next, 10
          br i1 %again, label %loop, label %done
        done:
          switch i32 %next, label %never [
            i32 10, label %end
            i32 11, label %end
          ]
        never:
          %lost = add i32 %i, 1 ; %lost is never computed
          br label %end
        end:
          %last = phi i32 [ %next, %done ], [ %next, %done ], [ -1, %never ] ; %last is 10..=10
          %small = icmp ult i8 %x, 5
          %capped = select i1 %small, i8 %x, i8 5 ; %capped is 0..=5
          %frozen = freeze i8 %capped ; %frozen is -128..=127
          ret i32 %last
        }",
    );
}

#[test]
fn attributes_metadata_and_intrinsics() {
    check(
        r#"declare range(i8 1, 4) i8 @stated(i8 range(i8 7, 9))
        declare i8 @plain(i8)
        define void @"a (b, c)"({ i8, i8 } %pair, i8 range(i8 -3, 3) %x, ptr %p, <2 x i8> %v) { ; %x is -3..=2
          %declared = call i8 @stated(i8 8) ; %declared is 1..=3
          %called = call range(i8 0, 2) i8 @plain(i8 %x) ; %called is 0..=1
          %unstated = call i8 @plain(i8 range(i8 -3, 3) %x) ; %unstated is -128..=127
          %loaded = load i8, ptr %p, !range !0 ; %loaded is 2..=9
          %order = call i2 @llvm.scmp.i2.i8(i8 %x, i8 %loaded) ; %order is -1..=1
          %ones = call i8 @llvm.ctpop.i8(i8 %unstated) ; %ones is 0..=8
          %size = call i8 @llvm.abs.i8(i8 %x, i1 false) ; %size is 0..=3
          %low = call <2 x i8> @llvm.umin.v2i8(<2 x i8> %v, <2 x i8> <i8 3, i8 6>) ; %low is 0..=6
          %wide = zext i8 %x to i128 ; %wide is [0, 255]
          %lowered = add i128 %wide, -18446744073709551616 ; %lowered is [-18446744073709551616, -18446744073709551361]
          ret void
        }
        !0 = !{i8 2, i8 4, i8 8, i8 10}"#,
    );
}

#[test]
fn calls_follow_linkage() {
    check(
        "@table = global ptr @taken
        declare i32 @personality(...)
        define internal i8 @closed(i8 %a, i8 %ignored) { ; %a is 4..=4
          ret i8 %a ; %ignored is dead
        }
        define internal i8 @taken(i8 %b) { ; %b is -128..=127
          ret i8 1
        }
        define weak i8 @replaceable() {
          ret i8 1
        }
        define i8 @f() personality ptr @personality {
          %one = call i8 @taken(i8 2) ; %one is 1..=1
          %any = call i8 @replaceable() ; %any is -128..=127
          %four = invoke i8 @closed(i8 4, i8 %any) to label %ok unwind label %caught ; %four is 4..=4
        ok:
          ret i8 %four
        caught:
          %pad = landingpad { ptr, i32 } cleanup ; %pad is live
          resume { ptr, i32 } %pad
        }",
    );
}

#[test]
fn errors_are_located() {
    let error = |bytes: &[u8]| {
        let cx = Context::new();
        Program::read(&cx, "bad.ll", bytes).err().unwrap().render(&cx)
    };
    let misspelt = error(b"define void @f() {\n  ret vod\n}");
    assert!(misspelt.starts_with("bad.ll:2:7: error: invalid LLVM IR"), "{misspelt}");
    let too_early = error(b"define i8 @f() {\n  %a = add i8 %b, 1\n  %b = add i8 1, 1\n  ret i8 %a\n}");
    assert!(too_early.starts_with("bad.ll:2:3: error") && too_early.contains("dominate"), "{too_early}");
    let bottomless = error(format!("@g = global\n{}", "{".repeat(5_000_000)).as_bytes());
    assert!(bottomless.starts_with("bad.ll:2:10001: error: brackets nest deeper"), "{bottomless:.200}");
    assert!(error(b"BC\xC0\xDE cut short").contains("cannot read the bitcode in `bad.ll`"));
}
