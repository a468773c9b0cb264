//! What an affine map is, and what it computes.

use smallvec::{SmallVec, smallvec};

use crate::types::{are_distinct_dims, dynamic_product, dynamic_sum};
use crate::{DYNAMIC, Shape};

/// An operation on two affine expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    /// `+`
    Add,
    /// `-`
    Sub,
    /// `*`
    Mul,
    /// `mod`, which is never negative.
    Mod,
    /// `floordiv`
    FloorDiv,
    /// `ceildiv`
    CeilDiv,
}

impl AffineOp {
    /// The result, which wraps as `index` does. `None` for a division by 0, or a modulus below 1.
    pub fn apply(self, lhs: i64, rhs: i64) -> Option<i64> {
        let floor = |lhs: i128, rhs: i128| (lhs * rhs.signum()).checked_div_euclid(rhs.abs());
        match self {
            Self::Add => Some(lhs.wrapping_add(rhs)),
            Self::Sub => Some(lhs.wrapping_sub(rhs)),
            Self::Mul => Some(lhs.wrapping_mul(rhs)),
            Self::Mod => (rhs > 0).then(|| lhs.rem_euclid(rhs)),
            Self::FloorDiv => floor(lhs.into(), rhs.into())?.try_into().ok(),
            Self::CeilDiv => (-floor(-i128::from(lhs), rhs.into())?).try_into().ok(),
        }
    }
}

/// One level of an [`AffineExpr`], with a `T` for each expression below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node<T> {
    /// A number.
    Constant(i64),
    /// The dimension at this position.
    Dim(usize),
    /// The symbol at this position.
    Symbol(usize),
    /// `-x`
    Negate(T),
    /// `x op y`
    Binary(AffineOp, T, T),
}

/// An affine expression, as it was written. It is kept in postfix order, so nothing recurses over it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineExpr(SmallVec<[Node<()>; 1]>);

impl AffineExpr {
    /// The expression with this top level.
    pub fn new(node: Node<Self>) -> Self {
        let (mut nodes, top) = match node {
            Node::Constant(number) => (SmallVec::new(), Node::Constant(number)),
            Node::Dim(dim) => (SmallVec::new(), Node::Dim(dim)),
            Node::Symbol(symbol) => (SmallVec::new(), Node::Symbol(symbol)),
            Node::Negate(inner) => match inner.as_constant() {
                Some(number) => (SmallVec::new(), Node::Constant(number.wrapping_neg())),
                None => (inner.0, Node::Negate(())),
            },
            Node::Binary(op, mut lhs, rhs) => {
                lhs.0.extend(rhs.0);
                (lhs.0, Node::Binary(op, (), ()))
            }
        };
        nodes.push(top);
        Self(nodes)
    }

    /// Computes a `T` for each level, from the leaves up.
    pub fn fold<T>(&self, mut step: impl FnMut(Node<T>) -> T) -> T {
        let mut stack = SmallVec::<[T; 8]>::new();
        let pop = |stack: &mut SmallVec<_>| stack.pop().expect("operands come before their operator");
        for &node in &self.0 {
            let node = match node {
                Node::Constant(number) => Node::Constant(number),
                Node::Dim(dim) => Node::Dim(dim),
                Node::Symbol(symbol) => Node::Symbol(symbol),
                Node::Negate(()) => Node::Negate(pop(&mut stack)),
                Node::Binary(op, (), ()) => {
                    let rhs = pop(&mut stack);
                    Node::Binary(op, pop(&mut stack), rhs)
                }
            };
            stack.push(step(node));
        }
        pop(&mut stack)
    }

    /// The position of the dimension, if the expression is nothing else.
    pub fn as_dim(&self) -> Option<usize> {
        if let [Node::Dim(dim)] = self.0[..] { Some(dim) } else { None }
    }

    /// The number, if the expression is nothing else.
    pub fn as_constant(&self) -> Option<i64> {
        if let [Node::Constant(number)] = self.0[..] { Some(number) } else { None }
    }

    /// The factor of each of `dims` dimensions and then the constant term, if the expression is linear in them.
    fn linear(&self, dims: usize) -> Option<Shape> {
        let single = |at: usize, number: i64| (0..=dims).map(|term| if term == at { number } else { 0 }).collect();
        let number = |terms: &Shape| terms[..dims].iter().all(|&factor| factor == 0).then_some(terms[dims]);
        let scale = |terms: Shape, by: i64| terms.iter().map(|&term| dynamic_product(term, by)).collect::<Shape>();
        let add = |lhs: Shape, rhs: Shape| lhs.iter().zip(rhs).map(|(&lhs, rhs)| dynamic_sum(lhs, rhs)).collect();
        self.fold(|node: Node<Option<Shape>>| match node {
            Node::Constant(number) => Some(single(dims, number)),
            Node::Dim(dim) => Some(single(dim, 1)),
            Node::Symbol(_) => Some(single(dims, DYNAMIC)),
            Node::Negate(inner) => Some(scale(inner?, -1)),
            Node::Binary(op, lhs, rhs) => match (op, number(lhs.as_ref()?), number(rhs.as_ref()?)) {
                (AffineOp::Add, ..) => Some(add(lhs?, rhs?)),
                (AffineOp::Sub, ..) => Some(add(lhs?, scale(rhs?, -1))),
                (AffineOp::Mul, Some(factor), _) => Some(scale(rhs?, factor)),
                (AffineOp::Mul, _, Some(factor)) => Some(scale(lhs?, factor)),
                (_, Some(DYNAMIC), Some(_)) | (_, Some(_), Some(DYNAMIC)) => Some(single(dims, DYNAMIC)),
                (_, lhs, rhs) => Some(single(dims, op.apply(lhs?, rhs?)?)),
            },
        })
    }
}

/// `affine_map<(d0)[s0] -> (d0 + s0)>`. Intern it with [`Context::custom_attr`](crate::Context::custom_attr), and get
/// it back with [`Context::attr_as`](crate::Context::attr_as).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    dims: usize,
    symbols: usize,
    results: Vec<AffineExpr>,
}

impl AffineMap {
    /// A map of this many dimensions and symbols.
    ///
    /// # Panics
    /// If a result names a dimension or symbol past those.
    pub fn new(dims: usize, symbols: usize, results: impl IntoIterator<Item = AffineExpr>) -> Self {
        let results: Vec<_> = results.into_iter().collect();
        let is_declared = |node: &Node<()>| match *node {
            Node::Dim(dim) => dim < dims,
            Node::Symbol(symbol) => symbol < symbols,
            _ => true,
        };
        assert!(
            results.iter().flat_map(|result| &result.0).all(is_declared),
            "a result names an input that the map lacks"
        );
        Self { dims, symbols, results }
    }

    /// The map from `dims` dimensions to the last `results` of them, or to all if there are fewer.
    pub fn minor_identity(dims: usize, results: usize) -> Self {
        Self::new(dims, 0, (dims.saturating_sub(results)..dims).map(|dim| AffineExpr(smallvec![Node::Dim(dim)])))
    }

    /// How many dimensions it takes.
    pub fn dims(&self) -> usize {
        self.dims
    }

    /// How many symbols it takes.
    pub fn symbols(&self) -> usize {
        self.symbols
    }

    /// How many dimensions and symbols it takes.
    pub fn inputs(&self) -> usize {
        self.dims + self.symbols
    }

    /// What it gives.
    pub fn results(&self) -> &[AffineExpr] {
        &self.results
    }

    /// Whether it gives each of its dimensions, in order.
    pub fn is_identity(&self) -> bool {
        self.results.iter().map(AffineExpr::as_dim).eq((0..self.dims).map(Some))
    }

    /// The dimension that each result is, if they are distinct dimensions and the map has no symbols.
    pub fn as_projection(&self) -> Option<Shape> {
        let dims: Shape = self.results.iter().map(|result| Some(result.as_dim()? as i64)).collect::<Option<_>>()?;
        (self.symbols == 0 && are_distinct_dims(&dims, self.dims)).then_some(dims)
    }

    /// The results for these dimensions and then symbols. `None` if one is missing, or as for [`AffineOp::apply`].
    pub fn evaluate(&self, operands: &[i64]) -> Option<Shape> {
        let step = |node: Node<Option<i64>>| match node {
            Node::Constant(number) => Some(number),
            Node::Dim(dim) => operands.get(dim).copied(),
            Node::Symbol(symbol) => operands.get(self.dims + symbol).copied(),
            Node::Negate(value) => Some(value?.wrapping_neg()),
            Node::Binary(op, lhs, rhs) => op.apply(lhs?, rhs?),
        };
        self.results.iter().map(|result| result.fold(step)).collect()
    }

    /// The strides and offset that the map means as the layout of a memref, if it has one linear result.
    pub(crate) fn strides(&self) -> Option<(Shape, i64)> {
        let [address] = &self.results[..] else { return None };
        let mut terms = address.linear(self.dims)?;
        terms.pop().map(|offset| (terms, offset))
    }
}
