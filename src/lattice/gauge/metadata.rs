//! What a field's file says about it, beside the links.

use std::str::FromStr;

use super::{Action, Scales};

pub(super) const LFN: &str = "ILDG_LFN";
pub(super) const ENSEMBLE_ID: &str = "ENSEMBLE_ID";
pub(super) const SEQUENCE: &str = "SEQUENCE_NUMBER";
const FLOW_ACTION: &str = "HEPCL_FLOW_ACTION";
const FLOW_TIME: &str = "HEPCL_FLOW_TIME";
const FLOW_SCALES: [&str; 2] = ["HEPCL_FLOW_T0", "HEPCL_FLOW_W0"];
const BETA: &str = "HEPCL_BETA";
const SEED: &str = "HEPCL_SEED";
/// What a file with those two says of the chain.
const ALGORITHM: (&str, &str) =
    ("HEPCL_ALGORITHM", "Wilson action; an update is 1 heatbath and 4 overrelaxation sweeps");
/// NERSC's key for what MILC's and SciDAC's files state too.
pub(super) const DATE: &str = "CREATION_DATE";

/// A field takes it from its file, and gives it to the files that it is written to.
///
/// Writing links to the field empties it. Flowing and smearing drop the LFN and the records, which
/// belong to the links as they were.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Metadata {
    /// ILDG's logical file name.
    pub lfn: Option<String>,
    /// The name of its ensemble.
    pub ensemble_id: Option<String>,
    /// Its number in the Markov chain.
    pub sequence: Option<u64>,
    /// The [`Chain`](super::Chain) that made it.
    pub generated: Option<Generated>,
    /// How far it has flowed.
    pub flow: Option<Flowed>,
    /// The further keys and values of a NERSC header.
    pub entries: Vec<(String, String)>,
    /// The records of a LIME file that its user or program added.
    pub records: Vec<Record>,
    /// The types of those that were too long to keep.
    pub(super) unread: Vec<String>,
}

/// What sets a [`Chain`](super::Chain) apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Generated {
    /// The coupling of its Wilson action.
    pub beta: f64,
    /// The seed of its random numbers.
    pub seed: u64,
}

/// The gradient flow that a field has been through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flowed {
    /// Its action.
    pub action: Action,
    /// Its time.
    pub time: f64,
    /// The scales that it has passed, if whoever measured them has put them here.
    pub scales: Scales,
}

/// A LIME record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Its type, such as `scidac-file-xml`.
    pub kind: String,
    /// Its contents.
    pub bytes: Vec<u8>,
}

impl Metadata {
    pub(super) fn note_flow(&mut self, action: Action, step: f64) {
        let unflowed = Flowed { action, time: 0.0, scales: Scales { t0: None, w0: None } };
        let earlier = self.flow.filter(|earlier| earlier.action == action).unwrap_or(unflowed);
        self.note_smearing();
        self.flow = Some(Flowed { time: earlier.time + step, ..earlier });
    }

    pub(super) fn note_smearing(&mut self) {
        (self.lfn, self.flow, self.records, self.unread) = Default::default();
    }

    /// The inverse of [`Self::all_entries`]. An entry whose value makes no sense stays as it is.
    pub(super) fn from_entries(entries: Vec<(String, String)>) -> Self {
        let mut own = Self { entries, ..Self::default() };
        (own.lfn, own.ensemble_id) = (own.take(LFN), own.take(ENSEMBLE_ID));
        own.sequence = own.take(SEQUENCE);
        if own.entry(ALGORITHM.0) == Some(ALGORITHM.1) {
            own.take::<String>(ALGORITHM.0);
            own.generated =
                own.take(BETA).zip(own.take(SEED)).map(|(beta, seed)| Generated { beta, seed });
        }
        let name = own.take::<String>(FLOW_ACTION);
        let action = Action::ALL.into_iter().find(|action| Some(action.to_string()) == name);
        let time = own.take(FLOW_TIME).filter(|time: &f64| time.is_finite() && *time >= 0.0);
        let [t0, w0] = FLOW_SCALES.map(|key| own.take(key));
        own.flow = action.zip(time).map(|(action, time)| Flowed {
            action,
            time,
            scales: Scales { t0, w0 },
        });
        own
    }

    fn take<T: FromStr>(&mut self, key: &str) -> Option<T> {
        let value = self.entry(key)?.parse().ok()?;
        self.entries.retain(|entry| entry.0 != key);
        Some(value)
    }

    pub(super) fn entry(&self, key: &str) -> Option<&str> {
        self.entries.iter().find(|entry| entry.0 == key).map(|entry| &*entry.1)
    }

    /// Everything but the records, as keys and values of one line each.
    pub(super) fn all_entries(&self) -> Vec<(String, String)> {
        let number = |number: Option<f64>| number.map(|number| number.to_string());
        let flow = self.flow.iter().flat_map(|&Flowed { action, time, scales }| {
            let [t0, w0] = FLOW_SCALES;
            let action = (FLOW_ACTION, Some(action.to_string()));
            [
                action,
                (FLOW_TIME, number(Some(time))),
                (t0, number(scales.t0)),
                (w0, number(scales.w0)),
            ]
        });
        let sequence = (SEQUENCE, self.sequence.map(|sequence| sequence.to_string()));
        let typed = [(LFN, self.lfn.clone()), (ENSEMBLE_ID, self.ensemble_id.clone()), sequence];
        let generated = self.generated.iter().flat_map(|Generated { beta, seed }| {
            [(ALGORITHM.0, ALGORITHM.1.into()), (BETA, beta.to_string()), (SEED, seed.to_string())]
        });
        let typed =
            typed.into_iter().chain(generated.map(|(key, value)| (key, Some(value)))).chain(flow);
        let typed = Vec::from_iter(typed.filter_map(|(key, value)| Some((key.to_owned(), value?))));
        let further = self.entries.iter().filter(|entry| typed.iter().all(|own| own.0 != entry.0));
        let one_line = |text: &String| text.replace(char::is_control, " ");
        typed.iter().chain(further).map(|(key, value)| (one_line(key), one_line(value))).collect()
    }
}
