use super::{Class, Kernel, Origin, Profile, Target, TunedResults, Value, Values};
use crate::{Error, Result};

/// The sources of parameter values, other than the kernels' own defaults.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layers {
    pub overrides: Profile,
    pub user: Profile,
    pub tuned: Option<TunedResults>,
    /// The architecture's profile, then the vendor's.
    pub shipped: Vec<(&'static str, &'static Profile)>,
}

impl Layers {
    /// Gives each parameter the first value on offer. While a constraint is broken, the stored or
    /// shipped value from the earliest layer among those it is about gives way to the next one.
    pub fn resolve(
        &self,
        kernel: &'static Kernel,
        class: &Class,
        target: &Target,
    ) -> Result<Values> {
        let mut offers = self.offers(kernel, class, target);
        loop {
            let values = Values {
                kernel,
                chosen: offers
                    .iter()
                    .map(|offers| (offers[0].value.clone(), offers[0].origin))
                    .collect(),
                default_threads: target.default_threads(),
            };
            let Some((about, limit)) = kernel.all_constraints().find_map(|constraint| {
                Some((constraint.parameters, (constraint.check)(&values, target).err()?))
            }) else {
                return Ok(values);
            };
            let culprits = || values.iter().enumerate().filter(|(_, v)| about.contains(&v.0));
            let yielding = culprits()
                .filter(|(_, (.., origin))| matches!(origin, Origin::Tuned | Origin::Shipped(_)))
                .min_by_key(|&(index, _)| offers[index][0].layer);
            let Some((index, _)) = yielding else {
                let culprits =
                    culprits().map(|(_, (n, v, origin))| format!("{n} = {v} ({origin})"));
                return Err(Error::Profile(format!(
                    "kernel `{}` cannot run with {} on this device: {limit}",
                    kernel.name,
                    culprits.collect::<Vec<_>>().join(" and "),
                )));
            };
            log::debug!("{}: a stored value gives way, because {limit}", kernel.name);
            offers[index].remove(0);
        }
    }

    /// For each parameter, its values in order of precedence.
    fn offers(&self, kernel: &Kernel, class: &Class, target: &Target) -> Vec<Vec<Offer>> {
        let tuned = self.tuned.as_ref().and_then(|tuned| tuned.load(kernel, class));
        let layers: Vec<_> =
            [(Origin::Override, &self.overrides), (Origin::UserProfile, &self.user)]
                .into_iter()
                .chain(tuned.iter().map(|profile| (Origin::Tuned, profile)))
                .chain(self.shipped.iter().map(|&(name, profile)| (Origin::Shipped(name), profile)))
                .collect();
        let offers = kernel.all_parameters().map(|parameter| {
            let set = layers.iter().enumerate().flat_map(|(layer, &(origin, profile))| {
                let values = profile.matches(kernel.name, class, parameter.name).into_iter();
                let values = values.filter(|value| parameter.check(value).is_ok());
                values.map(move |value| Offer { layer, value: value.clone(), origin })
            });
            let value = parameter.default(target);
            set.chain([Offer { layer: layers.len(), value, origin: Origin::Default }]).collect()
        });
        offers.collect()
    }
}

struct Offer {
    /// Counted in order of precedence.
    layer: usize,
    value: Value,
    origin: Origin,
}
