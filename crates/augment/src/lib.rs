//! Augmentation.
