//! The `#llvm.di_*` attributes, which describe the source program to a debugger.

use crate::text::{Parser, write_list, write_string};
use crate::{Attr, AttrKind, Context, Custom, Field, Metadata, Result, Syntax};

/// How a field is written.
#[derive(Clone, Copy, Debug)]
enum Form {
    Int,
    Str,
    /// `distinct[n]<>`
    Id,
    /// A name of DWARF's, which has this prefix.
    Dwarf(&'static str),
    OneOf(&'static str),
    /// One of these words, or a string of several with `|` between them.
    Flags(&'static str),
    /// Any node.
    Node,
    /// A node of this kind, whose name may be left out.
    Only(&'static str),
    /// Nodes with commas between them, and no brackets.
    Nodes,
    /// A node, or an integer with its type.
    Bound,
}

use Form::*;

const BOOL: Form = OneOf("true false");
const FILE: Form = Only("di_file");
const EXPRESSION: Form = Only("di_expression");
const TAG: Form = Dwarf("DW_TAG_");
const ENCODING: Form = Dwarf("DW_ATE_");
const FLAGS: Form = Flags(
    "Zero Bit0 Bit1 Private Protected Public FwdDecl AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped \
     ObjcClassComplete ObjectPointer Vector StaticMember LValueReference RValueReference ExportSymbols \
     SingleInheritance MultipleInheritance VirtualInheritance IntroducedVirtual BitField NoReturn TypePassByValue \
     TypePassByReference EnumClass Thunk NonTrivial BigEndian LittleEndian AllCallsDescribed",
);
const SUBPROGRAM_FLAGS: Form = Flags(
    "Virtual PureVirtual LocalToUnit Definition Optimized Pure Elemental Recursive MainSubprogram Deleted ObjCDirect",
);

#[derive(Debug)]
struct Kind {
    name: &'static str,
    required: &'static str,
    fields: &'static [(&'static str, Form)],
}

macro_rules! kinds {
    ($($mnemonic:ident needs $required:literal { $($field:ident: $form:expr),* })*) => {
        const KINDS: &[Kind] = &[$(Kind {
            name: concat!("#llvm.", stringify!($mnemonic)),
            required: $required,
            fields: &[$((stringify!($field), $form)),*],
        }),*];
        pub(super) const DEBUG_ATTRS: &[Syntax<Attr>] =
            &[$(Syntax { mnemonic: stringify!($mnemonic), parse: |p| parse(p, stringify!($mnemonic)) }),*];
    };
}

kinds! {
    di_file needs "name directory" { name: Str, directory: Str }
    di_lexical_block_file needs "scope discriminator" { scope: Node, file: FILE, discriminator: Int }
    di_subprogram needs "" {
        recId: Id, isRecSelf: BOOL, id: Id, compileUnit: Only("di_compile_unit"), scope: Node, name: Str,
        linkageName: Str, file: FILE, line: Int, scopeLine: Int, subprogramFlags: SUBPROGRAM_FLAGS,
        type: Only("di_subroutine_type"), retainedNodes: Nodes, annotations: Nodes
    }
    di_subroutine_type needs "" { callingConvention: Dwarf("DW_CC_"), types: Nodes }
    di_compile_unit needs "id sourceLanguage file isOptimized emissionKind" {
        id: Id, sourceLanguage: Dwarf("DW_LANG_"), file: FILE, producer: Str, isOptimized: BOOL,
        emissionKind: OneOf("None Full LineTablesOnly DebugDirectivesOnly"),
        nameTableKind: OneOf("Default GNU None Apple"), splitDebugFilename: Str
    }
    di_lexical_block needs "scope" { scope: Node, file: FILE, line: Int, column: Int }
    di_null_type needs "" {}
    di_basic_type needs "" { tag: TAG, name: Str, sizeInBits: Int, encoding: ENCODING }
    di_composite_type needs "" {
        recId: Id, isRecSelf: BOOL, tag: TAG, name: Str, file: FILE, line: Int, scope: Node, baseType: Node,
        flags: FLAGS, sizeInBits: Int, alignInBits: Int, dataLocation: EXPRESSION, rank: EXPRESSION,
        allocated: EXPRESSION, associated: EXPRESSION, elements: Nodes
    }
    di_derived_type needs "" {
        tag: TAG, name: Str, baseType: Node, sizeInBits: Int, alignInBits: Int, offsetInBits: Int,
        dwarfAddressSpace: Int, extraData: Node
    }
    di_string_type needs "name" {
        tag: TAG, name: Str, sizeInBits: Int, alignInBits: Int, stringLength: Node, stringLengthExp: EXPRESSION,
        stringLocationExp: EXPRESSION, encoding: ENCODING
    }
    di_subrange needs "" { count: Bound, lowerBound: Bound, upperBound: Bound, stride: Bound }
    di_generic_subrange needs "lowerBound stride" { count: Bound, lowerBound: Bound, upperBound: Bound, stride: Bound }
    di_local_variable needs "scope" {
        scope: Node, name: Str, file: FILE, line: Int, arg: Int, alignInBits: Int, type: Node, flags: FLAGS
    }
    di_global_variable needs "file line type" {
        scope: Node, name: Str, linkageName: Str, file: FILE, line: Int, type: Node, isLocalToUnit: BOOL,
        isDefined: BOOL, alignInBits: Int
    }
    di_global_variable_expression needs "var" { var: Only("di_global_variable"), expr: EXPRESSION }
    di_expression needs "" { operations: Str }
    di_label needs "scope" { scope: Node, name: Str, file: FILE, line: Int }
    di_module needs "" {
        file: FILE, scope: Node, name: Str, configMacros: Str, includePath: Str, apinotes: Str, line: Int, isDecl: BOOL
    }
    di_namespace needs "exportSymbols" { name: Str, scope: Node, exportSymbols: BOOL }
    di_imported_entity needs "scope entity" {
        tag: TAG, scope: Node, entity: Node, file: FILE, line: Int, name: Str, elements: Nodes
    }
    di_annotation needs "name value" { name: Str, value: Str }
    di_common_block needs "scope name" { scope: Node, decl: Only("di_global_variable"), name: Str, file: FILE, line: Int }
}

const PREFIX: &str = "#llvm.";

fn kind_named(mnemonic: &str) -> u8 {
    let position = KINDS.iter().position(|kind| &kind.name[PREFIX.len()..] == mnemonic);
    position.unwrap_or_else(|| panic!("there is no `{PREFIX}{mnemonic}`")) as u8
}

/// One of the `#llvm.di_*` attributes. Its fields have MLIR's names.
///
/// A truth value, a name of DWARF's and a set of flags are each a [`Field::Word`], and a list of nodes is an array. A
/// `di_file` has a `name` and a `directory`. The `operations` of a `di_expression` are one word: their text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DebugNode {
    kind: u8,
    /// Sorted by their position in the kind.
    fields: Box<[(u8, Field)]>,
}

impl DebugNode {
    /// Interns the node `#llvm.MNEMONIC`.
    ///
    /// # Panics
    /// If MLIR has no such node, or no such field in it.
    pub fn attr<'a>(cx: &Context, mnemonic: &str, fields: impl IntoIterator<Item = (&'a str, Field)>) -> Attr {
        let kind = kind_named(mnemonic);
        let position = |key| KINDS[usize::from(kind)].position(key).expect("the node has such a field");
        Self::intern(cx, kind, fields.into_iter().map(|(key, value)| (position(key), value)).collect())
    }

    fn intern(cx: &Context, kind: u8, mut fields: Vec<(u8, Field)>) -> Attr {
        fields.sort_unstable_by_key(|field| field.0);
        cx.custom_attr(Self { kind, fields: fields.into() })
    }

    fn kind(&self) -> &'static Kind {
        &KINDS[usize::from(self.kind)]
    }

    /// The name without the dialect's, such as `di_subprogram`.
    pub fn mnemonic(&self) -> &'static str {
        &self.kind().name[PREFIX.len()..]
    }

    /// The fields that are there, in MLIR's order.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, Field)> {
        self.fields.iter().map(|&(position, value)| (self.kind().fields[usize::from(position)].0, value))
    }

    /// A field, if it is there.
    pub fn get(&self, key: &str) -> Option<Field> {
        self.fields().find(|field| field.0 == key).map(|field| field.1)
    }

    /// A field that is an attribute.
    pub fn child(&self, key: &str) -> Option<Attr> {
        if let Field::Attr(attr) = self.get(key)? { Some(attr) } else { None }
    }

    /// A field that is a word or a string.
    pub fn text<'a>(&self, cx: &'a Context, key: &str) -> Option<&'a str> {
        match self.get(key)? {
            Field::Int(_) => None,
            Field::Word(word) => Some(&cx[word]),
            Field::Attr(attr) => cx.as_str(attr),
        }
    }

    /// Writes what follows the name. `nested` writes an attribute within, and is told if it may leave its name out.
    fn write(&self, cx: &Context, out: &mut String, nested: impl Fn(&mut String, Attr, bool)) {
        let value = |out: &mut String, &(position, value): &(u8, Field)| match (
            self.kind().fields[usize::from(position)].1,
            value,
        ) {
            (_, Field::Int(number)) => out.push_str(itoa::Buffer::new().format(number as u64)),
            (_, Field::Word(word)) if cx[word].contains('|') => write_string(out, cx[word].as_bytes()),
            (_, Field::Word(word)) => out.push_str(&cx[word]),
            (Nodes, Field::Attr(array)) => {
                write_list(out, cx.items(Some(array)), |out, &item| nested(out, item, false));
            }
            (form, Field::Attr(attr)) => nested(out, attr, matches!(form, Only(_))),
        };
        if self.kind().fields.is_empty() {
            return;
        }
        out.push('<');
        match (self.mnemonic(), &*self.fields) {
            ("di_file", [name, directory]) => {
                value(out, name);
                out.push_str(" in ");
                value(out, directory);
            }
            ("di_expression", [operations]) => {
                out.push('[');
                value(out, operations);
                out.push(']');
            }
            (_, fields) => write_list(out, fields, |out, field| {
                out.extend([self.kind().fields[usize::from(field.0)].0, " = "]);
                value(out, field);
            }),
        }
        out.push('>');
    }
}

impl Metadata for DebugNode {
    fn alias_stem(&self) -> Option<&'static str> {
        // An op may write an expression without its name, which an alias cannot stand in for.
        Some(self.mnemonic()).filter(|&mnemonic| mnemonic != "di_expression")
    }

    fn children(&self) -> Vec<Attr> {
        self.fields
            .iter()
            .filter_map(|&(_, field)| if let Field::Attr(attr) = field { Some(attr) } else { None })
            .collect()
    }

    fn print_with(&self, cx: &Context, out: &mut String, child: &dyn Fn(&mut String, Attr)) {
        self.write(cx, out, |out, attr, _| child(out, attr));
    }
}

impl Custom for DebugNode {
    fn metadata(&self) -> Option<&dyn Metadata> {
        Some(self)
    }

    fn name(&self) -> &'static str {
        self.kind().name
    }

    fn print(&self, cx: &Context, out: &mut String) {
        self.write(cx, out, |out, attr, may_strip| {
            let name = cx.attr_as::<Self>(attr).filter(|_| may_strip).map_or("", Self::name);
            out.push_str(&cx.attr_text(attr)[name.len()..]);
        });
    }
}

impl Kind {
    fn position(&self, key: &str) -> Option<u8> {
        self.fields.iter().position(|field| field.0 == key).map(|position| position as u8)
    }
}

fn parse(p: &mut Parser<'_>, mnemonic: &str) -> Result<Attr> {
    let id = kind_named(mnemonic);
    let start = p.offset();
    let mut fields = Vec::<(u8, Field)>::new();
    let kind = &KINDS[usize::from(id)];
    if kind.fields.is_empty() {
        return Ok(DebugNode::intern(p.cx, id, fields));
    }
    p.expect("<")?;
    match mnemonic {
        "di_file" => {
            fields.push((0, parse_field(p, Str)?));
            p.expect("in")?;
            fields.push((1, parse_field(p, Str)?));
        }
        _ if p.sees(">") => {}
        "di_expression" => {
            let operations = p.list("[", "]", parse_operation)?.join(", ");
            fields.extend((!operations.is_empty()).then(|| (0, Field::Word(p.cx.name(&operations)))));
        }
        _ => p.separated(|p| {
            let position = kind.position(p.peek_word()).filter(|&new| fields.iter().all(|field| field.0 != new));
            let keys = || kind.fields.iter().map(|field| field.0).collect::<Vec<_>>().join(", ");
            let position = position.ok_or_else(|| p.expected(&format!("one each of {}", keys())))?;
            p.word().and_then(|_| p.expect("="))?;
            parse_field(p, kind.fields[usize::from(position)].1).map(|value| fields.push((position, value)))
        })?,
    }
    p.expect(">")?;
    let is_given = |key: &str| fields.iter().any(|field| Some(field.0) == kind.position(key));
    match kind.required.split_whitespace().find(|key| !is_given(key)) {
        Some(missing) => Err(p.error_at(start, format!("`{}` needs `{missing}`", kind.name))),
        None => Ok(DebugNode::intern(p.cx, id, fields)),
    }
}

fn parse_field(p: &mut Parser<'_>, form: Form) -> Result<Field> {
    let cx = p.cx;
    let start = p.offset();
    let is_among = |words: &str, word: &str| words.split(' ').any(|known| known == word);
    let one_of = |words: &str| format!("one of {}", words.replace(' ', ", "));
    Ok(match form {
        Int => Field::Int(p.integer::<u64>()? as i64),
        Str => Field::Attr(p.string_attr()?),
        Id => Field::Attr(attr_that_is(p, "a `distinct` id", |attr| matches!(cx[attr], AttrKind::Distinct(..)))?),
        Dwarf(prefix) => Field::Word(cx.name(dwarf_name(p, prefix)?)),
        OneOf(words) | Flags(words) => {
            let given = &cx[p.word_or_string()?];
            let is_set = matches!(form, Flags(_));
            let parts: Vec<_> = given.split(|separator| is_set && separator == '|').map(str::trim).collect();
            if let Some(unknown) = parts.iter().find(|part| !is_among(words, part)) {
                return Err(p.error_at(start, format!("expected {}, found `{unknown}`", one_of(words))));
            }
            Field::Word(cx.name(&parts.join("|")))
        }
        Only(mnemonic) if p.sees("<") => Field::Attr(p.nested(|p| parse(p, mnemonic))?),
        Only(mnemonic) => {
            let fits = |attr| cx.attr_as::<DebugNode>(attr).is_some_and(|node| node.mnemonic() == mnemonic);
            Field::Attr(attr_that_is(p, format_args!("an `{PREFIX}{mnemonic}`"), fits)?)
        }
        Bound if p.sees_number() => Field::Attr(attr_that_is(p, "an integer", |attr| cx.as_int(attr).is_some())?),
        Node | Bound => Field::Attr(any_node(p)?),
        Nodes => {
            let mut nodes = Vec::new();
            loop {
                nodes.push(any_node(p)?);
                // A comma may as well lead to the next field.
                let end = p.offset();
                if !(p.eat(",") && p.sees("#")) {
                    p.seek(end);
                    break Field::Attr(cx.array_attr(nodes));
                }
            }
        }
    })
}

fn any_node(p: &mut Parser<'_>) -> Result<Attr> {
    let cx = p.cx;
    attr_that_is(p, "one of the `#llvm.di_` attributes", |attr| cx.attr_as::<DebugNode>(attr).is_some())
}

fn attr_that_is(p: &mut Parser<'_>, what: impl std::fmt::Display, fits: impl Fn(Attr) -> bool) -> Result<Attr> {
    let start = p.offset();
    let attr = p.attr()?;
    if fits(attr) { Ok(attr) } else { Err(p.error_at(start, format!("expected {what}"))) }
}

fn dwarf_name<'a>(p: &mut Parser<'a>, prefix: &str) -> Result<&'a str> {
    if p.peek_word().starts_with(prefix) { p.word() } else { Err(p.expected(&format!("a name like `{prefix}...`"))) }
}

/// Reads `DW_OP_deref` or `DW_OP_LLVM_fragment(0, 32)`.
fn parse_operation(p: &mut Parser<'_>) -> Result<String> {
    let name = dwarf_name(p, "DW_OP_")?;
    if !p.sees("(") {
        return Ok(name.to_owned());
    }
    let arguments = p.list("(", ")", |p| match p.sees_number() {
        true => p.integer::<u64>().map(|number| number.to_string()),
        false => dwarf_name(p, "DW_ATE_").map(str::to_owned),
    })?;
    Ok(format!("{name}({})", arguments.join(", ")))
}
