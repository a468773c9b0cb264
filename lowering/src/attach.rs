//! The attributes that say which chip a `gpu.module` is for.

use laneflow_ir::dialects::gpu;
use laneflow_ir::pass::{Options, Pass, PassError, WholeModule};
use laneflow_ir::{Attr, BodyId, Context, Custom, Diagnostic, Field, Module, OpRef, Record, Result};
use laneflow_nvvm::ops as nvvm;
use regex_lite::Regex;

use crate::intel::xevm;
use crate::{Chip, Vendor};

/// The first known chip among the targets of the `gpu.module` that is, or encloses, the body `id`.
pub fn chip_of(cx: &Context, module: &Module, id: BodyId) -> Option<Chip> {
    let mut targets = records(enclosing_module(cx, module, id)?);
    targets.find_map(|(vendor, target)| known(vendor, target.text(cx, "chip").unwrap_or(default_chip(vendor))))
}

/// Like [`chip_of`], but `None` only where no target is attached. It is an error if none is a known chip.
pub fn attached_chip(cx: &Context, module: &Module, id: BodyId) -> Result<Option<Chip>> {
    let Some(root) = enclosing_module(cx, module, id) else { return Ok(None) };
    let Some(&first) = cx.items(root.prop("targets")).first() else { return Ok(None) };
    let name = records(root).next().map(|(vendor, target)| target.text(cx, "chip").unwrap_or(default_chip(vendor)));
    chip_of(cx, module, id).map(Some).ok_or_else(|| unknown_chip(root, name.unwrap_or(cx.attr_text(first))))
}

/// An error at the first `gpu.module` among or within `scopes` that names chips, of which none is known.
///
/// Its code may count on what such a chip has, so it is not compiled for another in silence.
pub fn refuse_unknown_chips(cx: &Context, module: &Module, scopes: &[BodyId]) -> Result<()> {
    for id in gpu_modules(module, scopes).into_iter().filter(|&id| chip_of(cx, module, id).is_none()) {
        let root = module.root(cx, id);
        if let Some(name) = records(root).find_map(|(_, target)| target.text(cx, "chip")) {
            return Err(unknown_chip(root, name));
        }
    }
    Ok(())
}

fn enclosing_module<'a>(cx: &'a Context, module: &'a Module, id: BodyId) -> Option<OpRef<'a>> {
    let mut enclosing = std::iter::successors(Some(id), |&id| module.parent(id)).map(|id| module.root(cx, id));
    enclosing.find(|root| root.is(&gpu::MODULE))
}

/// The targets of a `gpu.module` that are Intel's or NVIDIA's.
fn records(root: OpRef<'_>) -> impl Iterator<Item = (Vendor, &Record)> {
    let targets = root.cx.items(root.prop("targets")).iter();
    targets.filter_map(|&target| root.cx.attr_as::<Record>(target)).filter_map(|target| match target.name() {
        xevm::TARGET => Some((Vendor::Intel, target)),
        nvvm::TARGET => Some((Vendor::Nvidia, target)),
        _ => None,
    })
}

/// The chip of a target that names none.
fn default_chip(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Intel => Chip::Bmg.name(),
        Vendor::Nvidia => laneflow_nvvm::DEFAULT_CHIP,
    }
}

fn known(vendor: Vendor, name: &str) -> Option<Chip> {
    name.parse::<Chip>().ok().filter(|chip| chip.vendor() == vendor)
}

fn unknown_chip(root: OpRef<'_>, name: &str) -> Diagnostic {
    let names = |vendor| Chip::all().filter(|chip| chip.vendor() == vendor).map(Chip::name).collect::<Vec<_>>();
    Diagnostic::error(root.loc(), format!("this module's target, `{name}`, is no known chip")).help(format!(
        "an Intel target takes {}, and an NVIDIA target {}",
        names(Vendor::Intel).join(", "),
        names(Vendor::Nvidia).join(", ")
    ))
}

impl Chip {
    /// Makes this chip the only target of the `gpu.module` `scope`.
    ///
    /// # Panics
    /// If `scope` is not a `gpu.module`.
    pub fn attach(self, cx: &Context, module: &mut Module, scope: BodyId) {
        let target = Attachment { chip: Some(self.name().into()), ..Attachment::default() }.attr(cx, self.vendor());
        let root = module[scope].root();
        module[scope].set_prop(root, "targets", cx.array_attr([target]));
    }
}

/// The fields of a target attribute; those that have their default value are left out.
#[derive(Default)]
struct Attachment {
    level: Option<i64>,
    triple: Option<String>,
    chip: Option<String>,
    features: Option<String>,
    switches: Vec<&'static str>,
    tool_options: Option<(&'static str, String)>,
    libraries: Vec<String>,
}

impl Attachment {
    fn read(vendor: Vendor, options: &mut Options<'_>) -> Result<Self, PassError> {
        let (triple, tool) = match vendor {
            Vendor::Intel => ("spirv64-unknown-unknown", "cmd-options"),
            Vendor::Nvidia => ("nvptx64-nvidia-cuda", "ptxas-cmd-options"),
        };
        let mut read = Self {
            level: options.take("O")?.filter(|&level| level != 2),
            triple: options.take("triple")?.filter(|given| given != triple),
            chip: options.take("chip")?.filter(|given| given != default_chip(vendor)),
            tool_options: options.take::<String>(tool)?.filter(|given| !given.is_empty()).map(|given| (tool, given)),
            libraries: options.list("l")?,
            ..Self::default()
        };
        if read.level.is_some_and(|level| !(0..=3).contains(&level)) {
            return Err(PassError("the optimization level `O` is 0, 1, 2 or 3".into()));
        }
        if vendor == Vendor::Nvidia {
            read.features = options.take::<String>("features")?.filter(|given| !given.is_empty());
            for switch in ["fast", "ftz"] {
                read.switches.extend(options.flag(switch, false)?.then_some(switch));
            }
        }
        Ok(read)
    }

    fn attr(&self, cx: &Context, vendor: Vendor) -> Attr {
        let (name, link) = match vendor {
            Vendor::Intel => (xevm::TARGET, "linkFiles"),
            Vendor::Nvidia => (nvvm::TARGET, "link"),
        };
        let string = |text: &Option<String>| text.as_deref().map(|text| Field::Attr(cx.str_attr(text)));
        let words = |text: &str| cx.array_attr(text.split_whitespace().map(|word| cx.str_attr(word)));
        let libraries = cx.array_attr(self.libraries.iter().map(|file| cx.str_attr(file)));
        let switches = self.switches.iter().map(|switch| (cx.name(switch), Attr::UNIT));
        let flags: Vec<_> =
            switches.chain(self.tool_options.iter().map(|(tool, given)| (cx.name(tool), words(given)))).collect();
        let fields = [
            ("O", self.level.map(Field::Int)),
            ("triple", string(&self.triple)),
            ("chip", string(&self.chip)),
            ("features", string(&self.features)),
            ("flags", (!flags.is_empty()).then(|| Field::Attr(cx.dict_attr(flags)))),
            (link, (!self.libraries.is_empty()).then_some(Field::Attr(libraries))),
        ];
        Record::attr(cx, name, fields.into_iter().filter_map(|(key, value)| Some((key, value?))))
    }
}

/// The pass that adds one of a vendor's targets to each `gpu.module` whose name matches its `module` option.
pub(crate) fn pass(vendor: Vendor, options: &mut Options<'_>) -> Result<Box<dyn Pass>, PassError> {
    let names: Option<Regex> = options.take("module")?;
    let attachment = Attachment::read(vendor, options)?;
    Ok(Box::new(WholeModule(move |cx: &Context, module: &mut Module, scopes: &[BodyId]| {
        let target = attachment.attr(cx, vendor);
        for id in gpu_modules(module, scopes) {
            let root = module.root(cx, id);
            let mut targets = cx.items(root.prop("targets")).to_vec();
            let is_chosen = names.as_ref().is_none_or(|names| names.is_match(root.str("sym_name").unwrap_or("")));
            if let Some(name) = attachment.chip.as_deref().filter(|name| is_chosen && known(vendor, name).is_none()) {
                return Err(unknown_chip(root, name));
            }
            if is_chosen && !targets.contains(&target) {
                targets.push(target);
                let root = root.id;
                module[id].set_prop(root, "targets", cx.array_attr(targets));
            }
        }
        // A chip may lack an op of the module. That is the input's fault, so it is not left to the check after the pass.
        if vendor == Vendor::Nvidia { laneflow_ir::verify(cx, module) } else { Ok(()) }
    })))
}

/// The `gpu.module`s that are among, or within, `scopes`.
pub(crate) fn gpu_modules(module: &Module, scopes: &[BodyId]) -> Vec<BodyId> {
    let bodies = scopes.iter().flat_map(|&scope| module.bodies(scope));
    bodies.filter(|&id| module[id].is(module[id].root(), &gpu::MODULE)).collect()
}
