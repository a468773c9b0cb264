func.func @"<b>&amp;\22\\n\1B"(%x: i8) {
  "my.<i>"(%x) {note = "</code><script>"} : (i8) -> ()
  return
}

// RUN: cp %s '<"&>.mlir'
// RUN: laneflow analyze '<"&>.mlir' | FileCheck %s --check-prefix=TEXT
// TEXT: <"&>.mlir:1: ranges of @<b>&amp;"\n\u{1b}
// RUN: laneflow analyze '<"&>.mlir' --format json | FileCheck %s --check-prefix=JSON
// JSON: "file": "<\"&>.mlir"
// JSON: "name": "<b>&amp;\"\\n\u001b"
// RUN: laneflow analyze '<"&>.mlir' --format dot | FileCheck %s --check-prefix=DOT
// DOT: label="ranges of <\"&amp;>.mlir"
// DOT: label="@<b>&amp;amp;\"\\n\\u{1b}"
// RUN: laneflow analyze '<"&>.mlir' --format html \
// RUN:   | FileCheck %s --check-prefix=HTML --implicit-check-not='<script' --implicit-check-not='<i>'
// HTML: <title>ranges of &lt;"&amp;&gt;.mlir</title>
// HTML: <h2>@&lt;b&gt;&amp;amp;"\n\u{1b}</h2>
// HTML: &lt;/code&gt;&lt;script&gt;

// Text that is not ASCII stays as it is, unless it would reorder the line.
// RUN: printf 'func.func @"größe→行\\E2\\80\\AE"() {\n  return // naïve\n}' > 'données.mlir'
// RUN: for form in text dot html; do laneflow analyze données.mlir --format $form | FileCheck %s --check-prefix=WIDE || exit; done
// WIDE: données.mlir
// WIDE-NOT: &#
// WIDE: @größe→行{{\\+}}u{202e}
// RUN: laneflow analyze données.mlir --format json | FileCheck %s --check-prefix=WIDE-JSON
// WIDE-JSON: "file": "données.mlir"
// WIDE-JSON: "name": "größe→行
