use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::plan::Cutter;
use super::schedule::Round;
use crate::error::at_least_one;
use crate::settings::Digest;
use crate::{Error, Settings, Tail};

/// How far an epoch has come, as data to store with a model. See [`Batches::resume`].
///
/// It lists the epoch's *legs*: runs of steps at one world size, batch size and tail.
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
    /// A hash of the samples, which only a loader knows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    data: Option<String>,
}

impl Checkpoint {
    /// The version of the format. Deserializing any other fails.
    pub const VERSION: u64 = 1;

    /// The most legs of one epoch, each of which is planned again to resume it. Deserializing
    /// more fails.
    pub const MAX_LEGS: usize = 1000;

    pub(super) fn new(epoch: u64, legs: Vec<Leg>, settings: Settings) -> Self {
        let checksum = checksum(epoch, &legs, &settings);
        Self { version: Version(Self::VERSION), epoch, legs, settings, checksum, data: None }
    }

    /// Whether this release reads the format of that `version`. Where a later format has another
    /// shape and its fields may come in any order, asking first gives the plainer error.
    ///
    /// # Errors
    /// [`Error::CheckpointVersion`] if it does not.
    pub fn check_version(version: u64) -> Result<(), Error> {
        if version == Self::VERSION { Ok(()) } else { Err(Error::CheckpointVersion { version }) }
    }

    /// The number of the epoch, even if nothing is left of it.
    pub const fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Records which samples the indices stand for, as a hash that [`check_data`](Self::check_data)
    /// compares.
    #[must_use]
    pub fn with_data(self, hash: Option<u64>) -> Self {
        Self { data: hash.map(|hash| format!("#{hash:016x}")), ..self }
    }

    /// Checks that the indices stand for the same samples as before. Where either hash is unknown,
    /// they are taken to.
    ///
    /// # Errors
    /// [`Error::OtherData`].
    pub fn check_data(&self, hash: Option<u64>) -> Result<(), Error> {
        match (&self.data, self.clone().with_data(hash).data) {
            (Some(saved), Some(found)) if *saved != found => Err(Error::OtherData),
            _ => Ok(()),
        }
    }

    pub(super) fn is_of(&self, settings: &Settings) -> bool {
        self.settings == *settings
    }

    /// The legs that are over for a sampler that goes on at `pace`, and the steps that it has
    /// already taken in its own.
    pub(super) fn legs_before(
        &self,
        pace: Pace,
        settings: &Settings,
    ) -> Result<(&[Leg], usize), Error> {
        if self.checksum != checksum(self.epoch, &self.legs, &self.settings) {
            return Err(Error::DamagedCheckpoint);
        }
        if let Some(differences) = settings.differences(&self.settings) {
            return Err(Error::OtherSampler { differences });
        }
        match self.legs.split_last() {
            Some((last, earlier)) if last.pace == pace => Ok((earlier, last.steps)),
            _ if self.legs.len() < Self::MAX_LEGS => Ok((&self.legs, 0)),
            _ => Err(Error::TooManyLegs),
        }
    }
}

/// Stops at the first leg too many.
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
    let legs = legs.iter().flat_map(|&Leg { pace, steps }| {
        [pace.world_size as u64, pace.batch_size as u64, pace.tail as u64, steps as u64]
    });
    Digest::of([epoch].into_iter().chain(legs).chain(settings.words())).to_string()
}

/// It is checked as it is read, since the rest of a later format may not be readable at all.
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

/// The settings that may change within an epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Pace {
    pub(super) world_size: usize,
    pub(super) batch_size: usize,
    pub(super) tail: Tail,
}

impl Pace {
    pub(super) fn round(self, cutter: &dyn Cutter, samples: usize) -> Result<Round, Error> {
        let world_size = at_least_one("world_size", self.world_size)?;
        Round::new(cutter.shapes(self.batch_size)?, world_size, samples)
            .ok_or(Error::TooMany { samples, world_size })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredLeg", into = "StoredLeg")]
pub(super) struct Leg {
    pub(super) pace: Pace,
    pub(super) steps: usize,
}

/// Without the names of its fields, so that many fit in a kilobyte.
type StoredLeg = (usize, usize, Tail, usize);

impl From<StoredLeg> for Leg {
    fn from((world_size, batch_size, tail, steps): StoredLeg) -> Self {
        Self { pace: Pace { world_size, batch_size, tail }, steps }
    }
}

impl From<Leg> for StoredLeg {
    fn from(Leg { pace, steps }: Leg) -> Self {
        (pace.world_size, pace.batch_size, pace.tail, steps)
    }
}
