//! `prunelint render`: the objects that the controllers would apply.

use super::prelude::*;
use crate::basics::nearest;
use crate::render::Owner;
use crate::report::Objects;

const EXAMPLES: &str = "\
Examples:
  prunelint render > all.yaml
  prunelint render origin/main --owner Kustomization/flux-system/apps

Formats: human (a YAML stream), json. Owners that do not build, and inputs that cannot be read, are named on stderr.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Render {
    /// [default: the work tree]
    #[arg(value_name = "REV")]
    revision: Option<String>,

    /// Only this owner's objects: Kind/namespace/name, namespace/name or name
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,

    /// Print Secret values as they are
    #[arg(long)]
    show_secrets: bool,
}

impl Render {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        options.require_format("render", &[Format::Human, Format::Json])?;
        let (fleet, _) = Session::open(options)?.fleet(self.revision.as_deref())?;
        let mask = Mask::new([&*fleet]);
        let mut owners = options.owners_in(&fleet);
        if let Some(name) = &self.owner {
            owners = named(&owners, name, &mask)?;
        }
        let objects = Objects { owners: &owners, mask, shows_secrets: self.show_secrets };
        objects.omissions().iter().for_each(|omission| remark("warning", omission));
        Ok(Outcome::passed(if options.format == Format::Json { objects.json() } else { objects.yaml() }))
    }
}

/// The owner that `wanted` names, in each cluster that has it.
fn named<'a>(owners: &[&'a Owner], wanted: &str, mask: &Mask) -> Result<Vec<&'a Owner>, Failure> {
    let names = |owner: &Owner| {
        let id @ crate::manifest::ObjectId { kind, namespace, name, .. } = &owner.key.id;
        [id.to_string(), format!("{namespace}/{name}"), format!("{kind}/{name}"), name.to_string()]
    };
    let found: Vec<_> = owners.iter().copied().filter(|owner| names(owner).iter().any(|name| name == wanted)).collect();
    let ids: std::collections::BTreeSet<_> = found.iter().map(|owner| mask.id(&owner.key.id).to_string()).collect();
    match ids.len() {
        1 => Ok(found),
        0 => {
            let known: Vec<_> = owners.iter().flat_map(|owner| names(owner)).collect();
            let near = nearest(wanted, known.iter().map(String::as_str));
            let meant = near.and_then(|near| owners.iter().find(|owner| names(owner).iter().any(|name| name == near)));
            let guess = meant.map(|owner| format!("did you mean {}? ", mask.id(&owner.key.id))).unwrap_or_default();
            Err(Failure::new(format!("no owner is named {wanted}"), guess + "`prunelint tree` lists them all"))
        }
        _ => {
            let choices = Vec::from_iter(ids).join(", ");
            Err(Failure::new(format!("several owners are named {wanted}"), format!("give one of {choices}")))
        }
    }
}
