//! The attributes that say which chip a `gpu.module` is for.

use laneflow_ir::dialects::gpu;
use laneflow_ir::pass::{Options, Pass, PassError, WholeModule};
use laneflow_ir::{Attr, BodyId, Context, Custom, Field, Module, Record};
use laneflow_nvvm::ops as nvvm;
use regex_lite::Regex;

use crate::intel::xevm;
use crate::{Chip, Vendor};

/// The first known chip among the targets of the `gpu.module` that is, or encloses, the body `id`.
pub fn chip_of(cx: &Context, module: &Module, id: BodyId) -> Option<Chip> {
    let mut enclosing = std::iter::successors(Some(id), |&id| module.parent(id)).map(|id| module.root(cx, id));
    let targets = enclosing.find(|root| root.is(&gpu::MODULE))?.prop("targets");
    cx.items(targets).iter().find_map(|&target| {
        let target = cx.attr_as::<Record>(target)?;
        let default = (target.name() == xevm::TARGET).then_some(Chip::Bmg.name());
        target.text(cx, "chip").or(default)?.parse().ok()
    })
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
        let (triple, chip, tool) = match vendor {
            Vendor::Intel => ("spirv64-unknown-unknown", "bmg", "cmd-options"),
            Vendor::Nvidia => ("nvptx64-nvidia-cuda", "sm_50", "ptxas-cmd-options"),
        };
        let mut read = Self {
            level: options.take("O")?.filter(|&level| level != 2),
            triple: options.take("triple")?.filter(|given| given != triple),
            chip: options.take("chip")?.filter(|given| given != chip),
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
            if is_chosen && !targets.contains(&target) {
                targets.push(target);
                let root = root.id;
                module[id].set_prop(root, "targets", cx.array_attr(targets));
            }
        }
        Ok(())
    })))
}

/// The `gpu.module`s that are among, or within, `scopes`.
pub(crate) fn gpu_modules(module: &Module, scopes: &[BodyId]) -> Vec<BodyId> {
    let bodies = scopes.iter().flat_map(|&scope| module.bodies(scope));
    bodies.filter(|&id| module[id].is(module[id].root(), &gpu::MODULE)).collect()
}
