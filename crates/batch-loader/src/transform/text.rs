//! The parts of a transform that deal with text labels.

use augment::text::{Encoded, Encoder, TextError};
use augment::{Annotations, Step};

use super::Definition;
use crate::Error;

impl Definition {
    /// Whether the transform needs each sample's label as a text.
    pub(crate) fn uses_text(&self) -> bool {
        let mut steps = self.steps.iter().flatten();
        self.encoder.is_some() || steps.any(|step| matches!(step, Step::JoinWords(_)))
    }

    /// Encodes a sample's text, if there is an encoder.
    pub(crate) fn encode(&self, annotations: &Annotations) -> Result<Option<Encoded>, Error> {
        let encode = |encoder: &Encoder| {
            encoder.encode(annotations.text.as_deref().ok_or(TextError::NoText)?)
        };
        Ok(self.encoder.as_ref().map(encode).transpose().map_err(augment::Error::Text)?)
    }

    /// Lowers the `max_length` of any `JoinWords` step, so that it never creates a label that is
    /// too long for the encoder.
    pub(crate) fn limit_joining(&self, steps: &mut [Step]) {
        for step in steps {
            if let (Step::JoinWords(join), Some(encoder)) = (step, &self.encoder) {
                join.max_length = join.max_length.min(encoder.longest_label());
            }
        }
    }
}
