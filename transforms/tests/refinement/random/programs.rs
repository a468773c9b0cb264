//! Writes a valid program for any bytes. Each byte is one choice, and missing ones choose the simplest.
//!
//! Programs may make poison and divide by 0, most often in code that a condition guards.

const TYPES: [(&str, u32); 6] = [("i8", 8), ("i4", 4), ("i32", 32), ("index", 64), ("i64", 64), ("i128", 128)];
const PREDICATES: [&str; 10] = ["ne", "eq", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const TOTAL: [&str; 10] = ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "minui", "maxsi", "maxui"];
const FLAGS: [&str; 3] = ["overflow<nsw>", "overflow<nuw>", "overflow<nsw, nuw>"];
const PARTIAL: [&str; 7] = ["shli", "shrsi", "shrui", "addi", "subi", "muli", "shli"];
const DIVISIONS: [&str; 7] = ["divui", "remui", "divsi", "remsi", "ceildivui", "ceildivsi", "floordivsi"];
const LLVM: [&str; 8] = ["udiv", "urem", "sdiv", "srem", "sdiv exact", "lshr exact", "or disjoint", "add"];

/// A module whose `@main` takes three integers, and their width.
pub fn write(bytes: &[u8]) -> (String, u32) {
    let mut writer =
        Writer { bytes: bytes.iter(), text: String::new(), ty: "", width: 0, scope: Vec::new(), names: 0, calls: true };
    (writer.ty, writer.width) = writer.one_of(&TYPES);
    writer.line(format!("func.func private @see({})", writer.ty));
    writer.function("@main", 3);
    writer.calls = false;
    writer.function("private @helper", 2);
    (writer.text, writer.width)
}

struct Writer<'a> {
    bytes: std::slice::Iter<'a, u8>,
    text: String,
    /// The type of every value in `scope`.
    ty: &'static str,
    width: u32,
    scope: Vec<String>,
    names: u32,
    calls: bool,
}

impl Writer<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.bytes.next().map_or(0, |&byte| usize::from(byte) % limit)
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn line(&mut self, line: String) {
        self.text.extend([&line, "\n"]);
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn define(&mut self, op: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {op}"));
        name
    }

    fn constant(&mut self, number: i128) -> String {
        self.define(format!("arith.constant {number} : {}", self.ty))
    }

    /// Half are recent, so that chains form, and the others are often invariant in a loop.
    fn value(&mut self) -> String {
        let reach = if self.below(2) == 0 { 2 } else { self.scope.len() };
        let back = self.below(reach);
        self.scope[self.scope.len() - 1 - back].clone()
    }

    fn operand(&mut self) -> String {
        let greatest = i128::MAX >> (128 - self.width);
        let middle = 1 << (self.width / 2 - 1);
        if self.below(2) == 0 {
            return self.value();
        }
        let number = self.one_of(&[0, 0, 1, 1, 2, 3, 4, 7, -1, -1, -5, middle, middle - 1, greatest, !greatest]);
        self.constant(number)
    }

    fn binary(&mut self, name: &str, a: &str, b: &str) -> String {
        self.define(format!("arith.{name} {a}, {b} : {}", self.ty))
    }

    /// The tested value becomes recent, so that the guarded code uses it.
    fn condition(&mut self) -> String {
        let predicate = self.one_of(&PREDICATES);
        let a = self.value();
        let b = self.operand();
        let first = self.binary(&format!("cmpi {predicate},"), &a, &b);
        self.scope.push(a);
        if self.below(5) < 4 {
            return first;
        }
        let join = self.one_of(&["andi", "ori", "xori"]);
        let second = self.condition();
        self.define(format!("arith.{join} {first}, {second} : i1"))
    }

    fn function(&mut self, name: &str, depth: u32) {
        let ty = self.ty;
        self.line(format!("func.func {name}(%a: {ty}, %b: {ty}, %c: {ty}) -> {ty} {{"));
        self.scope = ["%a", "%b", "%c"].map(String::from).to_vec();
        for _ in 0..self.below(3) {
            self.statements(depth);
            self.blocks(depth);
        }
        let result = self.statements(depth);
        self.line(format!("return {result} : {ty}\n}}"));
    }

    /// A block that may be skipped and may repeat, and the block after it.
    fn blocks(&mut self, depth: u32) {
        let ty = self.ty;
        let enters = self.condition();
        let first = self.operand();
        let carried = self.name();
        let merged = self.name();
        let side = carried.replace('%', "^");
        let next = merged.replace('%', "^");
        self.line(format!("cf.cond_br {enters}, {side}({first} : {ty}), {next}({first} : {ty})"));
        self.line(format!("{side}({carried}: {ty}):"));
        let outside = self.scope.len();
        self.scope.push(carried);
        let last = self.statements(depth - 1);
        let repeats = self.condition();
        let again = if self.below(3) == 2 { &side } else { &next };
        self.line(format!("cf.cond_br {repeats}, {again}({last} : {ty}), {next}({last} : {ty})"));
        self.line(format!("{next}({merged}: {ty}):"));
        self.scope.truncate(outside);
        self.scope.push(merged);
    }

    /// Gives a value for the region's result.
    fn statements(&mut self, depth: u32) -> String {
        for _ in 0..self.below(7) {
            let value = self.statement(depth);
            if self.below(3) == 0 {
                self.line(format!("func.call @see({value}) : ({}) -> ()", self.ty));
            }
            self.scope.push(value);
        }
        self.value()
    }

    fn statement(&mut self, depth: u32) -> String {
        let ty = self.ty;
        let a = self.value();
        let b = self.operand();
        match self.below(if depth == 0 { 12 } else { 17 }) {
            0..4 => {
                let name = self.one_of(&TOTAL);
                self.binary(name, &a, &b)
            }
            4 => {
                let choice = self.below(PARTIAL.len());
                let flags = if choice < 3 { "" } else { self.one_of(&FLAGS) };
                self.define(format!("arith.{} {a}, {b} {flags} : {ty}", PARTIAL[choice]))
            }
            5 | 6 => self.division(&b, a),
            7 => {
                let condition = self.condition();
                let chosen = self.value();
                self.define(format!("arith.select {condition}, {chosen}, {b} : {ty}"))
            }
            8 => {
                let condition = self.condition();
                self.resize(&condition, ("i1", 1), (ty, self.width))
            }
            9 => {
                let own = (ty, self.width);
                let other = self.one_of(&TYPES);
                let resized = self.resize(&a, own, other);
                self.resize(&resized, other, own)
            }
            10 if self.calls => self.define(format!("func.call @helper({a}, {b}, {b}) : ({ty}, {ty}, {ty}) -> {ty}")),
            10 | 11 => {
                let name = self.one_of(&["absi", "ctpop"]);
                self.define(format!("math.{name} {a} : {ty}"))
            }
            12 | 13 => self.choice(depth - 1),
            14 | 15 => self.counted_loop(&a, &b, depth - 1),
            _ => self.guarded_loop(&b, depth - 1),
        }
    }

    fn division(&mut self, dividend: &str, mut divisor: String) -> String {
        if let Some(name) = self.one_of(&[Some("ori"), Some("maxsi"), Some("maxui"), None]) {
            let one = self.constant(1);
            divisor = self.binary(name, &divisor, &one);
        }
        if self.ty != "index" && self.below(3) == 2 {
            let name = self.one_of(&LLVM);
            return self.define(format!("llvm.{name} {dividend}, {divisor} : {}", self.ty));
        }
        let name = self.one_of(&DIVISIONS);
        self.binary(name, dividend, &divisor)
    }

    fn resize(&mut self, value: &str, from: (&str, u32), to: (&str, u32)) -> String {
        let name = match (from, to) {
            _ if from == to => return value.to_owned(),
            (("index", _), _) | (_, ("index", _)) => self.one_of(&["index_cast", "index_castui"]),
            _ if from.1 < to.1 => self.one_of(&["extui", "extsi"]),
            _ => "trunci",
        };
        self.define(format!("arith.{name} {value} : {} to {}", from.0, to.0))
    }

    /// Statements that see `arguments`, then a yield of `before` and one of their values.
    fn region(&mut self, arguments: &[&str], before: Option<&str>, depth: u32) {
        let ty = self.ty;
        let outside = self.scope.len();
        self.scope.splice(outside - 1..outside - 1, arguments.iter().map(|&name| name.to_owned()));
        let tested = self.scope[self.scope.len() - 1].clone();
        let mut result = self.statements(depth);
        if let (Some(carried), 1) = (arguments.last(), self.below(2)) {
            result = self.binary("addi", carried, &result);
        }
        self.line(match before {
            Some(first) => format!("scf.yield {first}, {result} : {ty}, {ty}\n}}"),
            None => format!("scf.yield {result} : {ty}\n}}"),
        });
        self.scope.truncate(outside - 1);
        self.scope.push(tested);
    }

    fn choice(&mut self, depth: u32) -> String {
        let condition = self.condition();
        let result = self.define(format!("scf.if {condition} -> {} {{", self.ty));
        self.region(&[], None, depth);
        self.line("else {".to_owned());
        self.region(&[], None, depth);
        result
    }

    fn counted_loop(&mut self, bound: &str, initial: &str, depth: u32) -> String {
        let ty = self.ty;
        let order = self.one_of(&["", "", "unsigned"]);
        let step = self.one_of(&[1, 1, 2, 3]);
        let lower = self.operand();
        let step = self.constant(step);
        let most = self.constant(7);
        let span = self.binary("andi", bound, &most);
        let upper = if self.below(2) == 0 { span } else { self.binary("addi", &lower, &span) };
        let counter = self.name();
        let carried = self.name();
        let head = format!("{counter} = {lower} to {upper} step {step} iter_args({carried} = {initial})");
        let result = self.define(format!("scf.for {order} {head} -> {ty} : {ty} {{"));
        self.region(&[&counter, &carried], None, depth);
        result
    }

    /// A `while` loop of at most three trips, with a further condition.
    fn guarded_loop(&mut self, initial: &str, depth: u32) -> String {
        let (ty, [zero, one, trips]) = (self.ty, [0, 1, 3].map(|number| self.constant(number)));
        let [result, counter, carried] = [(); 3].map(|()| self.name());
        let head = format!("({counter} = {zero}, {carried} = {initial}) : ({ty}, {ty}) -> ({ty}, {ty})");
        self.line(format!("{result}:2 = scf.while {head} {{"));
        let has_trips = self.binary("cmpi slt,", &counter, &trips);
        let wanted = self.condition();
        let goes_on = self.define(format!("arith.andi {has_trips}, {wanted} : i1"));
        self.line(format!("scf.condition({goes_on}) {counter}, {carried} : {ty}, {ty}\n}} do {{"));
        self.line(format!("^body({counter}: {ty}, {carried}: {ty}):"));
        let next = self.binary("addi", &counter, &one);
        self.region(&[&counter, &carried], Some(&next), depth);
        format!("{result}#1")
    }
}
