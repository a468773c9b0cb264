func.func @offsets(%out: memref<128xindex>, %n: index, %scale: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %r:2 = scf.for %i = %c0 to %c4 step %c1 iter_args(%idle = %n, %same = %c1) -> (index, index) {
    %offset = arith.muli %i, %c32 : index
    memref.store %same, %out[%offset] : memref<128xindex>
    %more = arith.addi %idle, %c1 : index
    scf.yield %more, %same : index, index
  }
  %small = arith.cmpi ult, %n, %c32 : index
  scf.if %small {
    %twice = func.call @double(%n) : (index) -> index
    memref.store %twice, %out[%twice] : memref<128xindex>
  }
  %never = arith.cmpi eq, %r#1, %c0 : index
  scf.if %never {
    memref.store %c0, %out[%c0] : memref<128xindex>
  }
  return %scale : f32
}

func.func private @double(%n: index) -> index {
  %sum = arith.addi %n, %n : index
  return %sum : index
}

// RUN: laneflow analyze %s | FileCheck %s --check-prefix=RANGES
// RANGES: ranges.mlir:1: ranges of @offsets
// RANGES: 1 | func.func @offsets{{.*}} // %n: any{{$}}
// RANGES: 6 | {{.*}} // %r#0: any; %r#1: 1; %i: [0, 3]; %idle: any; %same: 1
// RANGES: 7 | %offset = arith.muli %i, %c32 : index // %offset: [0, 96] step 32
// RANGES: 18 | scf.if %never {{[{]$}}
// RANGES: 19 | {{.*}} // `memref.store` never runs
// RANGES: 22 | }
// RANGES: 24 | {{.*}} // %n: [0, 31]

// RUN: laneflow analyze %s --analysis constants --function @offsets | FileCheck %s --check-prefix=CONSTANTS
// CONSTANTS: // %offset: not known to be constant
// CONSTANTS: // %never: false
// CONSTANTS-NOT: of @double

// RUN: laneflow analyze --analysis liveness -o %t < %s && FileCheck %s --check-prefix=LIVE < %t
// LIVE: <stdin>:1: liveness of @offsets
// LIVE: // %r#0: dead; %r#1: live; %i: live; %idle: dead; %same: live

// RUN: laneflow analyze %s --format json | tr -d ' \n' | FileCheck %s --check-prefix=JSON
// JSON: {"version":1,"file":"{{.*}}ranges.mlir","analysis":"ranges","functions":[{"name":"offsets","line":1,"column":1,
// JSON-SAME: {"name":"%scale","type":"f32","op":"func.func","line":1,"column":56,"inputs":[],"fact":null}
// JSON-SAME: {"name":"%offset","type":"index","op":"arith.muli","line":7,"column":5,"inputs":[6,9],"fact":"[0,96]step32",
// JSON-SAME: "range":{"width":64,"signed":[0,96],"unsigned":[0,96],"stride":32,"ones":0,"zeros":18446744073709551519}}
// JSON-SAME: "unreached":[{"op":"memref.store","line":19,"column":5}]

// RUN: laneflow analyze %s --format dot | FileCheck %s --check-prefix=DOT
// DOT: v0_10 [label="%idle = scf.for, line 6\nany"];
// DOT-NEXT: v0_1 -> v0_10;
// DOT-NEXT: v0_13 -> v0_10;
// DOT: v0_13 [label="%more = arith.addi, line 9\nany"];
// DOT: s0_0 [label="memref.store, line 8", style=rounded];

// RUN: laneflow explain %s --value %%offset | FileCheck %s --check-prefix=OFFSET
// OFFSET: ranges.mlir:7:5: ranges of %offset in @offsets
// OFFSET-NEXT: %offset: [0, 96] step 32
// OFFSET-NEXT: computed by `arith.muli`, line 7: %offset = arith.muli %i, %c32 : index
// OFFSET-NEXT: %i: [0, 3]
// OFFSET-NEXT: decided by `scf.for`, line 6
// OFFSET-NEXT: %c0: 0 (computed by `arith.constant`, line 2)

// RUN: laneflow explain %s --value %%n | FileCheck %s --check-prefixes=BOTH,CALLED
// RUN: laneflow explain %s --value n --function double | FileCheck %s --check-prefix=CALLED --implicit-check-not=:1:45
// BOTH: :1:45: ranges of %n in @offsets
// CALLED: :24:27: ranges of %n in @double
// CALLED: passed on by `func.call`, line 14
// CALLED-NEXT: %n in @offsets: [0, 31]
// CALLED-NEXT: narrowed by the outcome of `arith.cmpi`, line 12
// CALLED-NEXT: %small: true
// CALLED-NEXT: decided by `scf.if`, line 13

// RUN: laneflow explain %s --value '%%r#1' | FileCheck %s --check-prefix=CYCLE --implicit-check-not='r#0'
// CYCLE: %r#1: 1
// CYCLE: %same: 1 (see above)

// RUN: laneflow explain %s --value %%r --analysis liveness | FileCheck %s --check-prefix=EACH
// EACH: %r#0: dead
// EACH-NEXT: no effect, branch or caller depends on it
// EACH: %r#1: live
// EACH-NEXT: used by `arith.cmpi`, line 17
// EACH: steers `scf.if`, line 18

// RUN: laneflow explain %s --value %%scale | FileCheck %s --check-prefix=FLOAT
// FLOAT: liveness of %scale
// FLOAT: goes to a caller outside

// RUN: not laneflow explain %s --value %%ofset 2>&1 | FileCheck %s --check-prefix=NO-VALUE
// NO-VALUE: defines no value `%ofset`
// NO-VALUE-NEXT: the nearest is `%offset`
// RUN: not laneflow analyze %s --function duble 2>&1 | FileCheck %s --check-prefix=NO-FUNCTION
// NO-FUNCTION: defines no function `@duble`
// NO-FUNCTION-NEXT: the nearest is `@double`
