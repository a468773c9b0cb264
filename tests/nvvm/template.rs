//! Expanding the lines of a file in `variants` into ops.
//!
//! | In a line | Means |
//! |---|---|
//! | `` `a\|b` `` | Each of these in turn |
//! | `` `@x a\|b` `` | The same, in step with the line's other choices that are marked `@x` |
//! | `word*3` | The word three times, with commas |
//! | `%i32`, `%i32=7` | A value of that type that no other operand has; a constant |
//! | `p3`, `v2f16`, `s4f32` | `!llvm.ptr<3>`, `vector<2xf16>`, a structure of four `f32` |
//! | `TYPES` | The types of the operands |
//! | `stricter:` first | MLIR's verifier also accepts some that have no instruction |
//! | `unlike:` first | MLIR lowers them wrongly, so their PTX is not compared |
//! | `beyond:` first | MLIR's verifier is wrong about them, so only `ptxas` judges them |

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// No op has more operands.
const SLOTS: usize = 32;

/// One op, with the ops that define its operands.
pub struct Variant {
    pub text: String,
    /// The type of each operand, and its value if it is a constant.
    operands: Vec<(String, Option<String>)>,
    pub is_stricter: bool,
    pub is_unlike: bool,
    pub is_beyond: bool,
}

pub fn expand(file: &str) -> Vec<Variant> {
    let joined = file.replace("\n  ", " ");
    let lines = joined.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.flat_map(choose).map(|line| Variant::new(&line)).collect()
}

/// Every way to make the choices of a line.
fn choose(line: &str) -> Vec<String> {
    let mut ways = vec![(String::new(), Vec::<(&str, usize)>::new())];
    for (position, part) in line.split('`').enumerate() {
        let marked = part.strip_prefix('@').and_then(|part| part.split_once(' '));
        let (mark, choices) = marked.map_or((None, part), |(mark, choices)| (Some(mark), choices));
        let choices: Vec<_> = if position % 2 == 0 { vec![part] } else { choices.split('|').collect() };
        let mut longer = Vec::new();
        for (text, made) in &ways {
            let earlier = made.iter().find(|made| Some(made.0) == mark).map(|made| made.1);
            for index in earlier.map_or(0..choices.len(), |index| index..index + 1) {
                let made = made.iter().copied().chain(mark.map(|mark| (mark, index))).collect();
                longer.push((format!("{text}{}", choices[index]), made));
            }
        }
        ways = longer;
    }
    ways.into_iter().map(|(text, _)| text).collect()
}

impl Variant {
    fn new(line: &str) -> Self {
        static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
            [
                r"(%?\w+)\*(\d+)",
                r"%([a-z]+\d+\w*)(?:=(\d+))?",
                r"\bp(\d)\b",
                r"\bv(\d+)([a-z]+\d+)\b",
                r"\bs(\d+)([vif]\w+)",
            ]
            .map(|pattern| Regex::new(pattern).unwrap())
        });
        let [repeat, operand, pointer, vector, structure] = &*PATTERNS;
        let repeated = |word: &str, count: &str| vec![word; count.parse().unwrap()].join(", ");
        let spell = |text: &str| {
            let text = structure.replace_all(text, |found: &Captures<'_>| {
                format!("!llvm.struct<({})>", repeated(&found[2], &found[1]))
            });
            vector.replace_all(&pointer.replace_all(&text, "!llvm.ptr<$1>"), "vector<${1}x$2>").into_owned()
        };
        let (marks, op) = line.split_at(line.find("nvvm.").expect("a line has an op"));
        let op = repeat.replace_all(op, |found: &Captures<'_>| repeated(&found[1], &found[2]));
        let mut operands = Vec::new();
        let op = operand.replace_all(&op, |found: &Captures<'_>| {
            operands.push((spell(&found[1]), found.get(2).map(|number| number.as_str().to_owned())));
            format!("%ID_{}", operands.len() - 1)
        });
        let types: Vec<_> = operands.iter().map(|(ty, _)| ty.as_str()).collect();
        let text = spell(&op).replace("TYPES", &types.join(", "));
        let [is_stricter, is_unlike, is_beyond] = ["stricter:", "unlike:", "beyond:"].map(|mark| marks.contains(mark));
        Self { text, operands, is_stricter: is_stricter || is_beyond, is_unlike: is_unlike || is_beyond, is_beyond }
    }

    /// The ops, on one line. They load the operands from `%io`, and store a result of this type there.
    pub fn code(&self, id: usize, result: Option<&str>) -> String {
        let mut code = String::new();
        for (index, (ty, constant)) in self.operands.iter().enumerate() {
            code += &match constant {
                Some(number) => format!("%ID_{index} = llvm.mlir.constant({number} : {ty}) : {ty} "),
                None => {
                    let slot = id * SLOTS + index;
                    format!(
                        "%ID_at{index} = llvm.getelementptr %io[{slot}] : (!llvm.ptr<1>) -> !llvm.ptr<1>, vector<128xi32> \
                             %ID_{index} = llvm.load %ID_at{index} {{alignment = 16}} : !llvm.ptr<1> -> {ty} "
                    )
                }
            };
        }
        code += &match result {
            Some(ty) => {
                format!("%ID = {} llvm.store volatile %ID, %io {{alignment = 16}} : {ty}, !llvm.ptr<1>", self.text)
            }
            None => self.text.clone(),
        };
        code.replace("%ID", &format!("%v{id}"))
    }
}

/// A kernel, on one line.
pub fn kernel(id: usize, code: &str) -> String {
    format!("llvm.func @k{id}(%io: !llvm.ptr<1>) attributes {{nvvm.kernel}} {{ {code} llvm.return }}\n")
}
