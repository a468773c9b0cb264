// RUN: laneflow opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{`#llvm.di_lexical_block_file` needs `discriminator`}}
#a = #llvm.di_lexical_block_file<scope = #llvm.di_file<"a" in "">>

// -----
// expected-error @+1 {{expected an `#llvm.di_file`}}
#a = #llvm.di_subprogram<file = "a">

// -----
// expected-error @+1 {{found `Fast`}}
#a = #llvm.di_subprogram<subprogramFlags = "Definition|Fast">

// -----
// expected-error @+1 {{expected one each of}}
#a = #llvm.di_subprogram<line = 1, line = 2>
