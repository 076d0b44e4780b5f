//! Checkpoints: their stored format, its checksum, and the checks made before resuming.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::settings::Digest;
use crate::{Error, Settings, Tail};

/// How far an epoch has come, as data to store with a model. See [`Batches::resume`].
///
/// It lists the epoch's *legs*. A leg is a number of consecutive steps that were taken with one
/// world size, batch size and tail.
///
/// [`Batches::resume`]: crate::Batches::resume
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    version: Version,
    epoch: u64,
    #[serde(deserialize_with = "limited_legs")]
    legs: Vec<Leg>,
    settings: Settings,
    checksum: String,
    /// A hash of the data set's samples. A loader adds it, since a sampler never sees the data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    data: Option<String>,
}

impl Checkpoint {
    /// The version of the format. Deserializing any other fails.
    pub const VERSION: u64 = 1;

    /// The maximum number of legs in one epoch. Resuming plans every leg again, so this bounds its
    /// time. Deserializing more fails.
    pub const MAX_LEGS: usize = 1000;

    pub(super) fn new(epoch: u64, legs: Vec<Leg>, settings: Settings) -> Self {
        let checksum = checksum(epoch, &legs, &settings);
        Self { version: Version(Self::VERSION), epoch, legs, settings, checksum, data: None }
    }

    /// Checks that this release can read checkpoints of format `version`.
    ///
    /// Deserializing checks this too, but only on reaching the `version` field. If the fields may
    /// come in any order, call this first, so that a newer format is reported as such and not as
    /// some malformed field.
    ///
    /// # Errors
    /// [`Error::CheckpointVersion`] if it cannot.
    #[doc(hidden)]
    pub fn check_version(version: u64) -> Result<(), Error> {
        if version == Self::VERSION { Ok(()) } else { Err(Error::CheckpointVersion { version }) }
    }

    /// The number of the epoch, even if nothing is left of it.
    pub const fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Records a hash of the data set's samples, for [`check_data`](Self::check_data) to compare.
    #[doc(hidden)]
    #[must_use]
    pub fn with_data(self, hash: Option<u64>) -> Self {
        Self { data: hash.map(|hash| format!("#{hash:016x}")), ..self }
    }

    /// Checks that the data set has the same hash as when the checkpoint was saved, so that the
    /// indices still refer to the same samples. If either hash is unknown, the check passes.
    ///
    /// # Errors
    /// [`Error::OtherData`].
    #[doc(hidden)]
    pub fn check_data(&self, hash: Option<u64>) -> Result<(), Error> {
        match (&self.data, self.clone().with_data(hash).data) {
            (Some(saved), Some(found)) if *saved != found => Err(Error::OtherData),
            _ => Ok(()),
        }
    }

    pub(super) fn has_settings(&self, settings: &Settings) -> bool {
        self.settings == *settings
    }

    /// Validates the checkpoint for a sampler with this `layout` and these `settings`. Returns the
    /// finished legs, and the steps already taken in the current leg. The last saved leg continues
    /// if it has the same layout, and otherwise a new leg begins at step 0.
    pub(super) fn legs_before(
        &self,
        layout: BatchLayout,
        settings: &Settings,
    ) -> Result<(&[Leg], usize), Error> {
        if self.checksum != checksum(self.epoch, &self.legs, &self.settings) {
            return Err(Error::DamagedCheckpoint);
        }
        if let Some(differences) = settings.differences(&self.settings) {
            return Err(Error::OtherSampler { differences });
        }
        match self.legs.split_last() {
            Some((last, earlier)) if last.layout == layout => Ok((earlier, last.steps)),
            _ if self.legs.len() < Self::MAX_LEGS => Ok((&self.legs, 0)),
            _ => Err(Error::TooManyLegs),
        }
    }
}

/// Deserializes the legs, and fails as soon as there are more than [`Checkpoint::MAX_LEGS`], so
/// that an oversized list is never held in memory.
fn limited_legs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Leg>, D::Error> {
    struct Legs;

    impl<'de> de::Visitor<'de> for Legs {
        type Value = Vec<Leg>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of legs")
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, mut stored: A) -> Result<Vec<Leg>, A::Error> {
            let mut legs = Vec::new();
            while let Some(leg) = stored.next_element()? {
                if legs.len() == Checkpoint::MAX_LEGS {
                    return Err(de::Error::custom(Error::TooManyLegs));
                }
                legs.push(leg);
            }
            Ok(legs)
        }
    }

    deserializer.deserialize_seq(Legs)
}

fn checksum(epoch: u64, legs: &[Leg], settings: &Settings) -> String {
    let legs = legs.iter().flat_map(|&Leg { layout, steps }| {
        [layout.world_size as u64, layout.batch_size as u64, layout.tail as u64, steps as u64]
    });
    Digest::of([epoch].into_iter().chain(legs).chain(settings.words())).to_string()
}

/// The format's version. It is checked during deserialization, because the other fields of a newer
/// format may fail to parse, with a less helpful error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u64", into = "u64")]
struct Version(u64);

impl TryFrom<u64> for Version {
    type Error = Error;

    fn try_from(version: u64) -> Result<Self, Error> {
        Checkpoint::check_version(version).map(|()| Self(version))
    }
}

impl From<Version> for u64 {
    fn from(Version(version): Version) -> Self {
        version
    }
}

/// How samples are laid out in steps. Unlike all other settings, these may change when an epoch is
/// resumed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct BatchLayout {
    pub(super) world_size: usize,
    pub(super) batch_size: usize,
    pub(super) tail: Tail,
}

/// Consecutive steps of an epoch that were taken with one layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredLeg", into = "StoredLeg")]
pub(super) struct Leg {
    pub(super) layout: BatchLayout,
    pub(super) steps: usize,
}

/// A leg as it is stored: world size, batch size, tail and steps. A tuple has no field names, which
/// keeps checkpoints small.
type StoredLeg = (usize, usize, Tail, usize);

impl From<StoredLeg> for Leg {
    fn from((world_size, batch_size, tail, steps): StoredLeg) -> Self {
        Self { layout: BatchLayout { world_size, batch_size, tail }, steps }
    }
}

impl From<Leg> for StoredLeg {
    fn from(Leg { layout, steps }: Leg) -> Self {
        (layout.world_size, layout.batch_size, layout.tail, steps)
    }
}
