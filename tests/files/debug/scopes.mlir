// RUN: laneflow opt %s --ensure-debug-info-scope-on-llvm-func --mlir-print-debuginfo -o %t
// RUN: mlir-translate --mlir-to-llvmir %t | FileCheck %s
// A second run changes nothing.
// RUN: laneflow opt %t --ensure-debug-info-scope-on-llvm-func --mlir-print-debuginfo | diff - %t
// RUN: laneflow opt %s --ensure-debug-info-scope-on-llvm-func=emission-kind=Full --mlir-print-debuginfo \
// RUN:   | FileCheck %s --check-prefix=FULL
// FULL: emissionKind = Full>

// CHECK: declare !dbg ![[DECLARED:[0-9]+]] i32 @outside
llvm.func @outside() -> i32 loc("run/time.py":2:1)

// CHECK: define void @stated({{.*}} !dbg ![[FUNC:[0-9]+]]
llvm.func @stated(%x: i32) {
  // CHECK-NEXT: add {{.*}} !dbg ![[OWN:[0-9]+]]
  %own = llvm.add %x, %x : i32 loc("app/a.py":11:4)
  // CHECK-NEXT: add {{.*}} !dbg ![[OTHER:[0-9]+]]
  %other = llvm.add %x, %x : i32 loc("named"("/b.py":42:8))
  // CHECK-NEXT: add {{.*}} !dbg ![[FUSED:[0-9]+]]
  %fused = llvm.add %x, %x : i32 loc(fused["generated", "/b.py":43:1, "app/a.py":12:1])
  // Both ways to nest call sites give the same chain.
  // CHECK-NEXT: add {{.*}} !dbg ![[INNER:[0-9]+]]
  // CHECK-NEXT: add {{.*}} !dbg ![[INNER]]
  %left = llvm.add %x, %x : i32 loc(callsite(callsite("c.py":3:7 at "/b.py":20:2) at "app/a.py":13:3))
  %right = llvm.add %x, %x : i32 loc("named"(callsite("c.py":3:7 at callsite("/b.py":20:2 at "app/a.py":13:3))))
  // CHECK-NEXT: add {{.*}} !dbg ![[CALL:[0-9]+]]
  %no_callee = llvm.add %x, %x : i32 loc(callsite(unknown at "app/a.py":13:3))
  // CHECK-NEXT: add {{.*}} !dbg ![[NO_CALLER:[0-9]+]]
  %no_caller = llvm.add %x, %x : i32 loc(callsite("c.py":4:1 at unknown))
  // CHECK-NEXT: call {{.*}} !dbg ![[NOWHERE:[0-9]+]]
  %call = llvm.call @outside() : () -> i32 loc(unknown)
  // CHECK-NEXT: ret void{{$}}
  llvm.return loc(unknown)
} loc("app/a.py":10:1)

// CHECK-DAG: ![[DECLARED]] = !DISubprogram(name: "outside", {{.*}} line: 2,
// CHECK-DAG: ![[FUNC]] = distinct !DISubprogram(name: "stated", {{.*}} file: ![[A:[0-9]+]], line: 10,
// CHECK-DAG: ![[A]] = !DIFile(filename: "a.py", directory: "app")
// CHECK-DAG: ![[OWN]] = !DILocation(line: 11, column: 4, scope: ![[FUNC]])
// CHECK-DAG: ![[OTHER]] = !DILocation(line: 42, column: 8, scope: ![[IN_B:[0-9]+]])
// CHECK-DAG: ![[IN_B]] = distinct !DILexicalBlockFile(scope: ![[FUNC]], file: ![[B:[0-9]+]],
// CHECK-DAG: ![[B]] = !DIFile(filename: "b.py", directory: "/")
// CHECK-DAG: ![[FUSED]] = !DILocation(line: 43, column: 1, scope: ![[IN_B]])
// CHECK-DAG: ![[INNER]] = !DILocation(line: 3, column: 7, scope: ![[IN_C:[0-9]+]], inlinedAt: ![[MIDDLE:[0-9]+]])
// CHECK-DAG: ![[IN_C]] = distinct !DILexicalBlockFile(scope: ![[FUNC]], file: ![[C:[0-9]+]],
// CHECK-DAG: ![[C]] = !DIFile(filename: "c.py", directory: "")
// CHECK-DAG: ![[MIDDLE]] = !DILocation(line: 20, column: 2, scope: ![[IN_B]], inlinedAt: ![[CALL]])
// CHECK-DAG: ![[CALL]] = !DILocation(line: 13, column: 3, scope: ![[FUNC]])
// CHECK-DAG: ![[NO_CALLER]] = !DILocation(line: 4, column: 1, scope: ![[IN_C]], inlinedAt: ![[NOWHERE]])
// CHECK-DAG: ![[NOWHERE]] = !DILocation(line: 0, scope: ![[FUNC]])
