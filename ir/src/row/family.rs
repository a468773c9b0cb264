//! Generated types for reading and building ops.
//!
//! A family is the ops that have the same operands and properties. [`families!`](crate::families) declares those once,
//! as the fields of a struct. The rows of the family start from it, so the text, the verifier and the passes cannot
//! disagree about a name, and a misspelt one does not compile.
//!
//! ```
//! use laneflow_ir::row::{Prop, Values};
//! use laneflow_ir::{Builder, Context, Type, Value, dialects::gpu, families, keywords, ops};
//!
//! keywords! {
//!     /// What lies outside the image.
//!     pub enum Border { Zero("zero"), Mirror("mirror") }
//! }
//! # use laneflow_ir::row::{EnumDef, EnumSpelling};
//! static BORDER: EnumDef = EnumDef::new(EnumSpelling::Integer(Type::I32), Border::KEYWORDS);
//!
//! families! {
//!     /// Reads a pixel.
//!     struct Sample(image: Value = "memref", at: Values = "index*") -> "pixel: f32" for SAMPLE;
//!         required { border: Border = Prop::case("border", &BORDER) }
//!         optional { level: i64 = Prop::int("level", Type::I32) }
//!         flags { is_smooth = Prop::unit("smooth") }
//! }
//! ops! {
//!     OPS;
//!     SAMPLE = "image.sample" Sample::row("$border $image `[` $at `]` attr-dict `:` type($image)");
//! }
//!
//! let cx = Context::new();
//! let mut kernel = gpu::new_kernel(&cx, "k", &[cx.memref_type(&[8], Type::F32), Type::INDEX]);
//! let entry = kernel.entry().unwrap();
//! let &[image, x] = kernel.arguments(entry) else { unreachable!() };
//! let mut b = Builder::new(&cx, &mut kernel, entry);
//!
//! // `new` takes the operands and the required properties.
//! let sample = Sample { level: Some(2), ..Sample::new(image, [x], Border::Mirror) };
//! let op = b.op(sample.op(&cx).result(Type::F32));
//!
//! // `of` reads all the parts. They are copies, so the body can be edited while they are held.
//! let Sample { at, border, .. } = Sample::of(kernel.op(&cx, op)).unwrap();
//! assert_eq!((&at[..], border), (&[x][..], Border::Mirror));
//!
//! // A key, named like its field, reads or writes one property.
//! kernel.set(&cx, op, Sample::level, None);
//! assert_eq!(kernel.op(&cx, op).get(Sample::level), None);
//! assert!(!kernel.op(&cx, op).is_set(Sample::is_smooth));
//! ```
//!
//! An operand's type is [`Value`], `Option<Value>` with a rule that ends in `?`, or [`Values`] with one that ends in `*`.
//! A property's is any [`PropValue`](super::PropValue). A family of several rows leaves out `for ROW`, and is built with
//! `op_of`. [`keys`](crate::dialects::keys) has the keys that dialects share.
//!
//! `of` copies every part, so a loop over all ops that wants one property reads it by its key.

use smallvec::SmallVec;

use crate::Value;

/// A variadic group of operands.
pub type Values = SmallVec<[Value; 4]>;

/// The type of a field that holds a group of operands.
pub trait Operands: Sized {
    /// What the group's rule ends in, unless it is one operand.
    const SUFFIX: Option<u8>;

    /// The field for these operands; `None` if there are too many or too few.
    fn from_values(values: &[Value]) -> Option<Self>;

    /// The operands.
    fn values(&self) -> &[Value];
}

impl Operands for Value {
    const SUFFIX: Option<u8> = None;

    #[inline]
    fn from_values(values: &[Value]) -> Option<Self> {
        if let &[only] = values { Some(only) } else { None }
    }

    #[inline]
    fn values(&self) -> &[Value] {
        std::slice::from_ref(self)
    }
}

impl Operands for Option<Value> {
    const SUFFIX: Option<u8> = Some(b'?');

    #[inline]
    fn from_values(values: &[Value]) -> Option<Self> {
        (values.len() <= 1).then(|| values.first().copied())
    }

    #[inline]
    fn values(&self) -> &[Value] {
        self.as_slice()
    }
}

impl Operands for Values {
    const SUFFIX: Option<u8> = Some(b'*');

    #[inline]
    fn from_values(values: &[Value]) -> Option<Self> {
        Some(Self::from_slice(values))
    }

    #[inline]
    fn values(&self) -> &[Value] {
        self
    }
}

/// What a family's `new` takes for a group of operands: a value, an option, or any list of values.
pub trait IntoOperands<Field> {
    /// The field.
    fn into_operands(self) -> Field;
}

impl IntoOperands<Value> for Value {
    fn into_operands(self) -> Value {
        self
    }
}

impl IntoOperands<Option<Value>> for Option<Value> {
    fn into_operands(self) -> Option<Value> {
        self
    }
}

impl<List: IntoIterator<Item = Value>> IntoOperands<Values> for List {
    fn into_operands(self) -> Values {
        self.into_iter().collect()
    }
}

/// Whether a rule allows as many operands as a field of type `Field` holds.
#[doc(hidden)]
pub const fn suits<Field: Operands>(rule: &str) -> bool {
    match (rule.as_bytes().last(), Field::SUFFIX) {
        (Some(&last), Some(suffix)) => last == suffix,
        (Some(&last), None) => last != b'?' && last != b'*',
        (None, _) => false,
    }
}

/// Declares families of ops. [`row::family`](crate::row::family) has an example.
#[macro_export]
macro_rules! families {
    ($(
        $(#[$doc:meta])*
        struct $family:ident($($operand:ident: $operands:ty = $rule:literal),* $(,)?) -> $results:literal $(for $row:ident)?;
        $(required { $($(#[$required_doc:meta])* $required:ident: $required_type:ty = $required_prop:expr),* $(,)? })?
        $(optional { $($(#[$optional_doc:meta])* $optional:ident: $optional_type:ty = $optional_prop:expr),* $(,)? })?
        $(flags { $($(#[$flag_doc:meta])* $flag:ident = $flag_prop:expr),* $(,)? })?
    )*) => {$(
        $(#[$doc])*
        $(#[doc = concat!("\n\nThe operands and properties of [`", stringify!($row), "`].")])?
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $family {
            $(#[doc = concat!("Operand: `", $rule, "`.")] pub $operand: $operands,)*
            $($(#[doc = "Property."] $(#[$required_doc])* pub $required: $required_type,)*)?
            $($(#[doc = "Property."] $(#[$optional_doc])* pub $optional: Option<$optional_type>,)*)?
            $($(#[doc = "Flag."] $(#[$flag_doc])* pub $flag: bool,)*)?
        }

        $(const _: () = assert!(
            $crate::row::family::suits::<$operands>($rule),
            concat!("the type of `", stringify!($operand), "` does not suit its rule"),
        );)*

        // Each key has the name of its field.
        #[allow(non_upper_case_globals, dead_code)]
        impl $family {
            $($(
                /// The key of the field of this name.
                pub const $required: $crate::row::Key<$required_type> = $crate::row::Key::new($required_prop);
            )*)?
            $($(
                /// The key of the field of this name.
                pub const $optional: $crate::row::Key<$optional_type> = $crate::row::Key::new($optional_prop.optional());
            )*)?
            $($(
                /// The key of the field of this name.
                pub const $flag: $crate::row::Key<()> = $crate::row::Key::new($flag_prop);
            )*)?
        }

        #[allow(dead_code, clippy::too_many_arguments, clippy::new_without_default)]
        impl $family {
            /// A row of this family, with a declarative syntax.
            pub const fn row(syntax: &'static str) -> $crate::OpDef {
                const PROPS: &[$crate::row::Prop] = &[
                    $($($family::$required.prop(),)*)?
                    $($($family::$optional.prop(),)*)?
                    $($($family::$flag.prop(),)*)?
                ];
                let signature = concat!($(stringify!($operand), ": ", $rule, ", ",)* "-> ", $results);
                $crate::OpDef::new(signature, syntax).props(PROPS).in_family::<Self>()
            }

            /// A row of this family that these functions read and write.
            pub const fn custom(parse: $crate::row::ParseFn, print: $crate::row::PrintFn) -> $crate::OpDef {
                Self::row("").parsed_by(parse, print)
            }

            /// The parts of an op with these operands and required properties, and no others.
            #[inline]
            pub fn new(
                $($operand: impl $crate::row::family::IntoOperands<$operands>,)*
                $($($required: $required_type,)*)?
            ) -> Self {
                Self {
                    $($operand: $operand.into_operands(),)*
                    $($($required,)*)?
                    $($($optional: None,)*)?
                    $($($flag: false,)*)?
                }
            }

            /// The parts of a valid op of this family; `None` for any other op.
            #[inline]
            pub fn of(op: $crate::OpRef<'_>) -> Option<Self> {
                let mut _parts = $crate::row::Reader::new::<Self>(op)?;
                Some(Self {
                    $($operand: _parts.operands()?,)*
                    $($($required: _parts.prop()??,)*)?
                    $($($optional: _parts.prop()?,)*)?
                    $($($flag: _parts.prop::<()>()?.is_some(),)*)?
                })
            }

            /// An op of one of this family's rows. Its results, regions and successors are still to be given.
            #[inline]
            pub fn op_of(&self, cx: &$crate::Context, row: &'static $crate::OpDef) -> $crate::NewOp {
                let mut _parts = $crate::row::Writer::new::<Self>(cx, row);
                $(_parts.operands(&self.$operand);)*
                $($(_parts.prop(Some(&self.$required));)*)?
                $($(_parts.prop(self.$optional.as_ref());)*)?
                $($(_parts.prop(self.$flag.then_some(&()));)*)?
                _parts.finish()
            }

            $(
                /// The op. Its results, regions and successors are still to be given.
                #[inline]
                pub fn op(&self, cx: &$crate::Context) -> $crate::NewOp {
                    self.op_of(cx, &$row)
                }
            )?
        }
    )*};
}
