// RUN: laneflow analyze %S/sum.ll | FileCheck %s --check-prefixes=CHECK,SOURCE
// RUN: laneflow analyze --language llvm < %S/sum.ll | FileCheck %s
// RUN: llvm-as %S/sum.ll -o sum.bc && laneflow analyze sum.bc | FileCheck %s --check-prefixes=CHECK,BITCODE
// SOURCE: sum.ll:3: ranges of @sum
// BITCODE: sum.bc (as LLVM prints it):{{[0-9]+}}: ranges of @sum
// CHECK: and i32 %n, 7 // %"{{.*}} = low": [0, 7]
// CHECK: phi {{.*}} // %i: [0, 60] step 4
// CHECK: // %big: false
// CHECK: // `store` never runs

// RUN: laneflow analyze %S/sum.ll --analysis liveness --format dot | FileCheck %s --check-prefix=DOT
// DOT: "%\"π = low\" = and, line 5\nlive"
// DOT: "%idle = mul, line 6\ndead"
// DOT: "call, line 11"

// RUN: laneflow explain %S/sum.ll --value %%next | FileCheck %s --check-prefix=CHAIN
// CHAIN: sum.ll:12:3: ranges of %next in @sum
// CHAIN: computed by `add`, line 12: %next = add nuw i32 %i, 4
// CHAIN: narrowed by the outcome of `icmp`, line 13

// RUN: not laneflow analyze %S/sum.ll --analysis layouts 2>&1 | FileCheck %s --check-prefix=NO-TILES
// NO-TILES: `layouts` needs MLIR
// RUN: sed 's/mul i32/mul i33/' %S/sum.ll > bad.ll && not laneflow analyze bad.ll 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: bad.ll:6:{{[0-9]+}}: error: invalid LLVM IR
