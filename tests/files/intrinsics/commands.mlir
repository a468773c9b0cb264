// RUN: laneflow intrinsics list tcgen05.mma.ws | FileCheck %s --check-prefix=LIST
// LIST-COUNT-8: llvm.nvvm.tcgen05.mma.ws.
// LIST-NOT: llvm

// RUN: laneflow intrinsics show llvm.nvvm.tcgen05.mma.tensor | FileCheck %s --check-prefix=SHOW
// SHOW: const kind: i32 in f16|tf32|f8f6f4|i8, const cta_group: i32 in 1..=2
// SHOW-SAME: memory(argmem: readwrite)

// RUN: not laneflow intrinsics show llvm.sqr 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: the nearest name is `llvm.sqrt`

// RUN: echo 'my_add=llvm.my.add(T=ints)' > notes.txt && echo 'my_add_i32(i32)' > clash.txt
// RUN: laneflow intrinsics check notes.txt 2>&1 | FileCheck %s --check-prefixes=NOTE,PASS
// RUN: not laneflow intrinsics check notes.txt clash.txt 2>&1 | FileCheck %s --check-prefixes=NOTE,CLASH
// NOTE: notes.txt:1: note: `llvm.my.add` is the default name of `my_add`
// PASS: intrinsics, no errors
// CLASH: clash.txt:1: error: `llvm.my.add.i32` could be an overload of `llvm.my.add`
