//! Reading and writing affine maps.

use std::fmt;

use rustc_hash::FxHashMap;

use super::map::{AffineExpr, AffineMap, AffineOp, Node};
use crate::text::Parser;
use crate::{Attr, Context, Custom, Result};

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Sum,
    Product,
    Atom,
}

impl AffineOp {
    const ALL: [Self; 6] = [Self::Add, Self::Sub, Self::Mul, Self::Mod, Self::FloorDiv, Self::CeilDiv];

    fn token(self) -> &'static str {
        ["+", "-", "*", "mod", "floordiv", "ceildiv"][self as usize]
    }

    fn binding(self) -> Binding {
        if matches!(self, Self::Add | Self::Sub) { Binding::Sum } else { Binding::Product }
    }
}

type Inputs<'a> = FxHashMap<&'a str, AffineExpr>;

/// An expression, and whether a dimension occurs in it.
type Parsed = (AffineExpr, bool);

/// Reads what follows `affine_map`.
pub(crate) fn parse_map(p: &mut Parser<'_>) -> Result<Attr> {
    let map = p.expect("<").and_then(|()| parse_bare_map(p))?;
    p.expect(">").map(|()| map)
}

/// Reads `(d0)[s0] -> (results)`.
pub(crate) fn parse_bare_map(p: &mut Parser<'_>) -> Result<Attr> {
    let mut inputs = Inputs::default();
    let dims = declare(p, ["(", ")"], Node::Dim, &mut inputs)?;
    let symbols = if p.peek() == b'[' { declare(p, ["[", "]"], Node::Symbol, &mut inputs)? } else { 0 };
    p.expect("->")?;
    let results = p.list("(", ")", |p| Ok(expression(p, &inputs, Binding::Sum)?.0))?;
    Ok(p.cx.custom_attr(AffineMap::new(dims, symbols, results)))
}

fn declare<'a>(
    p: &mut Parser<'a>,
    [open, close]: [&str; 2],
    input: fn(usize) -> Node<AffineExpr>,
    inputs: &mut Inputs<'a>,
) -> Result<usize> {
    let before = inputs.len();
    let declared = p.list(open, close, |p| {
        let start = p.offset();
        let name = p.word()?;
        match inputs.insert(name, AffineExpr::new(input(inputs.len() - before))) {
            Some(_) => Err(p.error_at(start, format!("the map names `{name}` twice"))),
            None => Ok(()),
        }
    })?;
    Ok(declared.len())
}

fn expression(p: &mut Parser<'_>, inputs: &Inputs<'_>, binding: Binding) -> Result<Parsed> {
    let operand = |p: &mut Parser<'_>| match binding {
        Binding::Sum => expression(p, inputs, Binding::Product),
        _ => p.nested(|p| atom(p, inputs)),
    };
    let (mut lhs, mut has_dim) = operand(p)?;
    loop {
        let start = p.offset();
        let Some(op) = AffineOp::ALL.into_iter().find(|op| op.binding() == binding && p.eat(op.token())) else {
            return Ok((lhs, has_dim));
        };
        let (rhs, rhs_has_dim) = operand(p)?;
        if rhs_has_dim && binding == Binding::Product && (has_dim || op != AffineOp::Mul) {
            return Err(p.error_at(start, format!("`{}` by a dimension is not affine", op.token())));
        }
        (lhs, has_dim) = (AffineExpr::new(Node::Binary(op, lhs, rhs)), has_dim || rhs_has_dim);
    }
}

fn atom(p: &mut Parser<'_>, inputs: &Inputs<'_>) -> Result<Parsed> {
    if p.eat("-") {
        p.nested(|p| atom(p, inputs)).map(|(inner, has_dim)| (AffineExpr::new(Node::Negate(inner)), has_dim))
    } else if p.eat("(") {
        let inner = expression(p, inputs, Binding::Sum)?;
        p.expect(")").map(|()| inner)
    } else if p.sees_number() {
        Ok((AffineExpr::new(Node::Constant(p.integer()?)), false))
    } else {
        let input =
            inputs.get(p.peek_word()).ok_or_else(|| p.expected("a number, or a dimension or symbol of the map"))?;
        p.word().map(|_| (input.clone(), input.as_dim().is_some()))
    }
}

fn spell(node: Node<(String, Binding)>) -> (String, Binding) {
    let enclose = |text: String, needed: bool| if needed { format!("({text})") } else { text };
    let atom = match node {
        // The least integer has no literal, since a minus sign is an operator.
        Node::Constant(i64::MIN) => format!("({} - 1)", i64::MIN + 1),
        Node::Constant(number) => number.to_string(),
        Node::Dim(dim) => format!("d{dim}"),
        Node::Symbol(symbol) => format!("s{symbol}"),
        Node::Negate((text, binding)) => format!("-{}", enclose(text, binding < Binding::Atom)),
        Node::Binary(op, lhs, rhs) => {
            let mut text = enclose(lhs.0, lhs.1 < op.binding());
            text.extend([" ", op.token(), " ", &enclose(rhs.0, rhs.1 <= op.binding())]);
            return (text, op.binding());
        }
    };
    (atom, Binding::Atom)
}

impl Custom for AffineMap {
    fn name(&self) -> &'static str {
        "affine_map"
    }

    fn print(&self, _: &Context, out: &mut String) {
        out.extend(["<", &self.to_string(), ">"]);
    }
}

/// Writes `(d0)[s0] -> (results)`.
impl fmt::Display for AffineMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inputs =
            |count, input: fn(usize) -> _| (0..count).map(|at| spell(input(at)).0).collect::<Vec<_>>().join(", ");
        write!(f, "({})", inputs(self.dims(), Node::Dim))?;
        if self.symbols() > 0 {
            write!(f, "[{}]", inputs(self.symbols(), Node::Symbol))?;
        }
        let results: Vec<_> = self.results().iter().map(|result| result.fold(spell).0).collect();
        write!(f, " -> ({})", results.join(", "))
    }
}
