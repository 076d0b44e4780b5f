//! Both caches give the same batches as no cache, and the disk cache survives damage to its files.

mod support;

use std::fs;
use std::path::{Path, PathBuf};

use augment::steps::{CenterCrop, Grayscale, Pad, RandomCrop, RandomHorizontalFlip, Resize};
use augment::{Interpolation, Step};
use batch_loader::{Fit, Loader, LoaderBuilder, Transform};
use batch_structure::Tree;
use image_dataset::{Color, ImageDataset};
use sampling::{Batches, MultiScale, Random, Size};
use tempfile::tempdir;

use support::{PHOTO_BYTES, augmenting, in_order, photos};

const HEADER_BYTES: usize = 16;

type Builder = LoaderBuilder<ImageDataset, f32>;
type Damage<'a> = &'a dyn Fn(&mut Vec<u8>);

fn builder(photos: &Path, transform: &Transform) -> Builder {
    let data = ImageDataset::open(photos).unwrap();
    let batches = in_order(data.len(), 2);
    Loader::builder(data, batches, transform.clone())
}

fn two_epochs(builder: Builder) -> Vec<Tree> {
    let loader = builder.build().unwrap();
    (0..2).flat_map(|epoch| loader.epoch(epoch)).map(|it| it.unwrap().into_tree()).collect()
}

/// The files that the cache has created, sorted by name.
fn files(cache: &Path) -> Vec<PathBuf> {
    let folders =
        fs::read_dir(cache).unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_dir());
    let files = folders.flat_map(|it| fs::read_dir(it).unwrap()).map(|it| it.unwrap().path());
    let mut files: Vec<_> = files.collect();
    files.sort();
    files
}

/// The number of pixel bytes in each cache entry.
fn kept(cache: &Path) -> Vec<usize> {
    let pictures = files(cache).into_iter().filter(|file| !file.ends_with("usage"));
    pictures.map(|file| fs::read(file).unwrap().len() - HEADER_BYTES).collect()
}

fn with_steps(steps: impl IntoIterator<Item = Step>) -> Transform {
    Transform::new(Size::square(8)).steps(steps)
}

fn resize(shorter: usize) -> Resize {
    Resize { size: Some(shorter.into()), ..Resize::default() }
}

#[test]
fn an_image_is_cached_after_the_leading_deterministic_steps() {
    let flip = || Step::from(RandomHorizontalFlip::default());
    let crop = || Step::from(RandomCrop::default());
    let pad = || Step::from(Pad { padding: 1.into(), ..Pad::default() });
    let random_filter = Resize { interpolation: Some(Interpolation::Random), ..resize(20) };
    let shorthand = |fit| Transform::new(Size::square(8)).fit(fit).rotate(9.0).flip(0.5);
    let cases = [
        (augmenting(), PHOTO_BYTES),
        (shorthand(Fit::center_crop(11)), 8 * 8 * 3),
        (shorthand(Fit::Stretch).color(Color::Gray), 8 * 8),
        (shorthand(Fit::PadWidth), PHOTO_BYTES),
        (shorthand(Fit::Stretch).edit(|mut it, _| it[[0, 0, 0]] ^= 1), 8 * 8 * 3),
        (with_steps([resize(20).into(), crop(), flip()]), 20 * 25 * 3),
        // The second resize must draw the same random filter whether or not the first one is
        // cached.
        (with_steps([resize(32).into(), random_filter.clone().into(), crop()]), 32 * 40 * 3),
        (with_steps([random_filter.into(), crop()]), PHOTO_BYTES),
        (with_steps([Grayscale::default().into(), pad(), crop()]), 42 * 52),
        (with_steps([CenterCrop::default().into(), flip()]), 8 * 8 * 3),
        (with_steps([flip(), Resize::default().into()]), PHOTO_BYTES),
    ];
    let (photos, shared) = (photos(5), tempdir().unwrap());
    for (transform, bytes) in cases {
        let (loader, own) = (|| builder(photos.path(), &transform), tempdir().unwrap());
        let expected = two_epochs(loader());
        assert_eq!(two_epochs(loader().cache(1 << 20)), expected, "{transform:?}");
        assert_eq!(two_epochs(loader().cache_dir(own.path())), expected, "{transform:?}");
        assert_eq!(kept(own.path()), [bytes; 5], "{transform:?}");
        // Entries that the other transforms have left must not be mistaken for this one's.
        assert_eq!(two_epochs(loader().cache_dir(shared.path())), expected, "{transform:?}");
    }
}

#[test]
fn steps_are_not_cached_with_a_varying_size_or_several_views() {
    let photos = photos(6);
    let scales = MultiScale::new(Random::new(6), [8, 12].map(Size::square), 2).build().unwrap();
    let resized = with_steps([resize(20).into(), CenterCrop::default().into()]);
    let cases: [(Batches, _, _); 3] = [
        (scales.clone(), vec![Transform::new(Size::square(8))], PHOTO_BYTES),
        (scales, vec![resized.clone()], 20 * 25 * 3),
        (in_order(6, 2), vec![resized, augmenting()], PHOTO_BYTES),
    ];
    for (batches, views, bytes) in cases {
        let data = || ImageDataset::open(photos.path()).unwrap();
        let loader = || Loader::builder(data(), batches.clone(), views.clone());
        let cache = tempdir().unwrap();
        assert_eq!(two_epochs(loader().cache_dir(cache.path())), two_epochs(loader()));
        assert_eq!(kept(cache.path()), [bytes; 6]);
    }
}

#[test]
fn a_later_run_reads_the_files_and_a_changed_image_is_decoded_again() {
    let (photos, cache) = (photos(4), tempdir().unwrap());
    let plain = || builder(photos.path(), &augmenting());
    let cached = || two_epochs(plain().cache_dir(cache.path()));
    let times = || files(cache.path()).into_iter().map(|it| it.metadata().unwrap().modified().ok());
    let first = cached();
    let written: Vec<_> = times().collect();
    assert_eq!(cached(), first);
    assert!(times().eq(written), "a miss would have written its file again");

    let file = photos.path().join("00.png");
    let modified = file.metadata().unwrap().modified().unwrap();
    fs::copy(photos.path().join("01.png"), &file).unwrap();
    fs::File::options().write(true).open(&file).unwrap().set_modified(modified).unwrap();
    assert_ne!(cached(), first);
    assert_eq!(cached(), two_epochs(plain()));
}

#[test]
fn damaged_entries_are_cache_misses_and_are_rewritten() {
    let (photos, cache) = (photos(4), tempdir().unwrap());
    fs::write(cache.path().join("notes.txt"), "mine").unwrap();
    let cached = || two_epochs(builder(photos.path(), &augmenting()).cache_dir(cache.path()));
    let expected = cached();
    let pictures = &files(cache.path())[..4];
    let whole: Vec<_> = pictures.iter().map(|file| fs::read(file).unwrap()).collect();
    let damages: [Damage<'_>; 7] = [
        &|bytes| bytes.clear(),
        &|bytes| bytes.truncate(100),
        &|bytes| bytes.push(0),
        &|bytes| bytes[3000] ^= 1,
        &|bytes| bytes[..12].fill(0xff),
        // Swapping the height and the width keeps the file's length valid.
        &|bytes| bytes[..8].rotate_left(4),
        &|bytes| bytes.clone_from(&whole[0]),
    ];
    for damage in damages {
        for (file, mut bytes) in pictures.iter().zip(whole.clone()) {
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        assert_eq!(cached(), expected);
        assert!(pictures.iter().map(|file| fs::read(file).unwrap()).eq(whole.clone()));
    }
    assert_eq!(fs::read(cache.path().join("notes.txt")).unwrap(), b"mine");
}

#[test]
fn batches_are_unchanged_if_the_folder_is_deleted_or_replaced_during_a_run() {
    let (photos, place) = (photos(4), tempdir().unwrap());
    let (plain, cache) = (|| builder(photos.path(), &augmenting()), place.path().join("cache"));
    let (uncached, cached) = (plain().build().unwrap(), plain().cache_dir(&cache).build().unwrap());
    let check = |epoch| {
        let [found, expected] = [&cached, &uncached].map(|loader| {
            loader.epoch(epoch).map(|it| it.unwrap().into_tree()).collect::<Vec<_>>()
        });
        assert_eq!(found, expected);
    };
    check(0);
    fs::remove_dir_all(&cache).unwrap();
    check(1);
    assert_eq!(kept(&cache).len(), 4);
    fs::remove_dir_all(&cache).unwrap();
    fs::write(&cache, "in the way").unwrap();
    check(2);
    let error = plain().cache_dir(&cache).build().unwrap_err();
    assert!(error.to_string().starts_with(&format!("cannot write to {cache:?}")), "{error}");
}

#[test]
fn runs_share_one_size_limit_even_if_the_usage_file_is_damaged() {
    let (photos, cache) = (photos(9), tempdir().unwrap());
    // Each entry takes two blocks of 4096 bytes, and the file `usage` takes one.
    let fill = |pictures: usize| {
        let loader = builder(photos.path(), &augmenting()).threads(4).cache_dir(cache.path());
        two_epochs(loader.cache(4096 * (1 + 2 * pictures)));
        kept(cache.path()).len()
    };
    assert_eq!([fill(0), fill(3), fill(3), fill(1), fill(5)], [0, 3, 3, 3, 5]);
    fs::write(files(cache.path()).pop().unwrap(), [0; 16]).unwrap();
    assert_eq!([fill(5), fill(6)], [5, 6]);
}

#[test]
#[cfg(unix)]
fn the_files_are_private_and_a_folder_that_others_can_write_is_refused() {
    use std::os::unix::fs::PermissionsExt;
    let (photos, cache) = (photos(2), tempdir().unwrap());
    let loader = || builder(photos.path(), &augmenting()).cache_dir(cache.path());
    two_epochs(loader());
    let files = files(cache.path());
    let folder = files[0].parent().unwrap();
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert!(mode(folder) == 0o700 && files.iter().all(|file| mode(file) == 0o600));

    fs::set_permissions(folder, fs::Permissions::from_mode(0o777)).unwrap();
    assert!(matches!(loader().build(), Err(batch_loader::Error::CacheNotPrivate { .. })));
}

#[test]
#[cfg(unix)]
fn a_link_or_a_named_pipe_in_place_of_a_file_is_ignored() {
    let (photos, cache) = (photos(2), tempdir().unwrap());
    let cached = || two_epochs(builder(photos.path(), &augmenting()).cache_dir(cache.path()));
    let expected = cached();
    let notes = cache.path().join("notes.txt");
    fs::write(&notes, "mine").unwrap();
    let files = files(cache.path());
    assert_eq!(files.len(), 3);
    for (number, file) in files.iter().enumerate() {
        fs::remove_file(file).unwrap();
        if number == 0 {
            assert!(std::process::Command::new("mkfifo").arg(file).status().unwrap().success());
        } else {
            std::os::unix::fs::symlink(&notes, file).unwrap();
        }
    }
    assert_eq!(cached(), expected);
    assert_eq!(fs::read(notes).unwrap(), b"mine");
}
