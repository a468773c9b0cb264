//! Kernels that are large in one way each. `benches/limits.rs` includes this file by its path.

pub fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// A kernel that stores the `%r` that `code` makes of its `%x` and `%n`.
pub fn kernel(functions: &str, code: &str) -> String {
    format!(
        "gpu.module @m {{\n{functions}
         gpu.func @k(%out: memref<i64>, %x: i64, %n: index) kernel {{
           %one = arith.constant 1 : i64\n{code}
           memref.store %r, %out[] : memref<i64>
           gpu.return
         }} }}\n"
    )
}

pub fn switch(cases: usize) -> String {
    let labels = repeated(cases, |n| format!(",\n{n}: ^case{n}"));
    let block = |n| {
        format!("^case{n}:\n%k{n} = arith.constant {n} : i64\n%v{n} = arith.muli %x, %k{n} : i64\n")
            + &format!("cf.br ^end(%v{n} : i64)\n")
    };
    kernel(
        "",
        &format!("cf.switch %x : i64, [default: ^end(%x : i64){labels}]\n{}^end(%r: i64):", repeated(cases, block)),
    )
}

pub fn chain_of_calls(length: usize) -> String {
    let function = |n| {
        let result = if n + 1 < length { &format!("call @f{}(%y) : (i64) ->", n + 1) } else { "arith.muli %y, %y :" };
        format!(
            "func.func private @f{n}(%x: i64) -> i64 {{
               %one = arith.constant 1 : i64
               %y = arith.addi %x, %one : i64
               %r = {result} i64
               return %r : i64
             }}\n"
        )
    };
    kernel(&repeated(length, function), "%r = func.call @f0(%x) : (i64) -> i64")
}

pub fn countdown() -> String {
    let function = "func.func private @count(%left: i64) -> i64 {
        %zero = arith.constant 0 : i64
        %one = arith.constant 1 : i64
        %is_done = arith.cmpi eq, %left, %zero : i64
        %r = scf.if %is_done -> i64 { scf.yield %zero : i64 } else {
          %less = arith.subi %left, %one : i64
          %rest = func.call @count(%less) : (i64) -> i64
          %all = arith.addi %rest, %one : i64
          scf.yield %all : i64
        }
        return %r : i64
      }";
    kernel(function, &format!("%most = arith.constant {} : i64\n%r = func.call @count(%most) : (i64) -> i64", i64::MAX))
}

/// Loops and conditionals in turn, which all carry one sum.
pub fn nested_regions(depth: usize) -> String {
    let open = |n| match (n % 2, n + 1) {
        (0, next) => format!("%r{n} = scf.for %i{n} = %c0 to %n step %c1 iter_args(%a{next} = %a{n}) -> i64 {{\n"),
        (_, next) => {
            format!("%a{next} = arith.addi %a{n}, %one : i64\n%p{n} = arith.cmpi slt, %a{next}, %x : i64\n")
                + &format!("%r{n} = scf.if %p{n} -> i64 {{\n")
        }
    };
    let close = |n| {
        let otherwise = if n % 2 == 0 { "" } else { "else { scf.yield %x : i64 }" };
        format!("scf.yield %r{} : i64 }} {otherwise}\n", n + 1)
    };
    let opening = repeated(depth, open);
    let closing = repeated(depth, |n| close(depth - 1 - n));
    kernel(
        "",
        &format!(
            "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%a0 = arith.constant 0 : i64
             {opening}%r{depth} = arith.addi %a{depth}, %one : i64\n{closing}%r = arith.addi %r0, %one : i64"
        ),
    )
}
