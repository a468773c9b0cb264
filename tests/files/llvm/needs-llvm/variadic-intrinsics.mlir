// An intrinsic that takes any number of arguments is called with its whole type.
// RUN: laneflow translate --mlir-to-llvmir %s | FileCheck %s
// RUN: sed 's|^  // UNKNOWN-OP:||' %s | not laneflow translate --mlir-to-llvmir 2>&1 | FileCheck %s --check-prefix=REFUSED

// CHECK: call void (...) @llvm.fake.use(i32
// CHECK: call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, i32
// REFUSED: error: `llvm.add` has the unknown property `saturate`
llvm.func @keep(%x: i32) {
  %id = llvm.mlir.constant(1 : i64) : i64
  %bytes = llvm.mlir.constant(0 : i32) : i32
  llvm.call_intrinsic "llvm.fake.use"(%x) : (i32) -> ()
  llvm.call_intrinsic "llvm.experimental.stackmap"(%id, %bytes, %x) : (i64, i32, i32) -> ()
  // UNKNOWN-OP: "llvm.add"(%x, %x) <{saturate}> : (i32, i32) -> i32
  llvm.return
}
