llvm.mlir.global constant @pair([1 : i8, 1.0 : f16]) : !llvm.struct<packed (i8, f16)>
llvm.mlir.global private constant @table(dense<[[1, -2], [3, 4]]> : tensor<2x2xi16>) : !llvm.array<2 x vector<2xi16>>
llvm.mlir.global private constant @text("%d\0A\00")
llvm.mlir.global @second() : !llvm.ptr {
  %text = llvm.mlir.addressof @text : !llvm.ptr
  %at = llvm.getelementptr %text[1] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return %at : !llvm.ptr
}
llvm.func @print(!llvm.ptr, ...) -> i32 attributes {no_unwind, passthrough = ["nofree", ["a", "b"]], memory_effects = #llvm.memory_effects<other = none, argMem = read, inaccessibleMem = write, errnoMem = none, targetMem0 = read, targetMem1 = none>}

llvm.func internal @all(%p: !llvm.ptr<1>, %i: i32, %x: vector<4xf32>) -> i32 {
  %stack = llvm.alloca %i x i32 {alignment = 8 : i64} : (i32) -> !llvm.ptr
  %nan = llvm.mlir.constant(dense<0x7FA00000> : vector<4xf32>) : vector<4xf32>
  %mask = llvm.fcmp "ult" %x, %nan {fastmathFlags = #llvm.fastmath<fast>} : vector<4xf32>
  %some = llvm.intr.masked.load %p, %mask {alignment = 4 : i32} : (!llvm.ptr<1>, vector<4xi1>) -> vector<4xf32>
  llvm.intr.masked.store %some, %p, %mask {alignment = 4 : i32} : vector<4xf32>, vector<4xi1> into !llvm.ptr<1>
  %two = llvm.shufflevector %x, %some [7, -1] : vector<4xf32>
  %bits = llvm.bitcast %two : vector<2xf32> to i64
  %low = llvm.trunc %bits overflow<nuw> : i64 to i32
  %zeros = "llvm.intr.ctlz"(%low) <{is_zero_poison = true}> : (i32) -> i32
  "llvm.intr.memcpy"(%stack, %p, %bits) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr<1>, i64) -> ()
  %old = llvm.load volatile %p atomic syncscope("device") acquire {alignment = 4 : i64, nontemporal} : !llvm.ptr<1> -> i32
  %swap = llvm.cmpxchg weak %p, %old, %zeros acq_rel monotonic : !llvm.ptr<1>, i32
  %was = llvm.extractvalue %swap[0] : !llvm.struct<(i32, i1)>
  llvm.fence seq_cst
  %n = llvm.call @print(%stack, %was) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  %copy = llvm.inline_asm has_side_effects "mov.u32 $0, $1;\0A", "=r,r" %n : (i32) -> i32
  llvm.switch %i : i32, ^done(%n : i32) [-1: ^done(%copy : i32), 2: ^never]
^never:
  llvm.unreachable
^dead:
  llvm.br ^done(%i : i32)
^done(%result: i32):
  llvm.return %result : i32
}
