//! Tests the Cargo feature `webp`. Run this with `--no-default-features` too.

use dataprep::Transform;

/// A lossless WebP file of one pixel.
const WEBP: &[u8] =
    b"RIFF\x1a\0\0\0WEBPVP8L\x0d\0\0\0\x2f\0\0\0\x10\x07\x10\x11\x11\x88\x88\xfe\x07\0";

#[test]
#[cfg(feature = "webp")]
fn webp_is_decoded() {
    assert_eq!(Transform::new(2).apply(WEBP).unwrap().dim(), (3, 2, 2));
}

#[test]
#[cfg(not(feature = "webp"))]
fn webp_is_an_error_that_names_the_feature_and_is_never_skipped() {
    let error = Transform::new(2).apply(WEBP).unwrap_err();
    assert!(error.to_string().contains(r#"built without the Cargo feature "webp""#), "{error}");
    assert!(!error.kind().is_skippable());
}
