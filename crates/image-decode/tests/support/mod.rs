//! Helpers that create the files which tests read.

#![allow(dead_code, reason = "each test uses its own share of it")]

use std::fs;

use tempfile::TempDir;

pub(crate) fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, bytes).unwrap();
    }
    folder
}

/// Converts `text` to a string and removes the temporary `folder`'s path, so that snapshots are
/// stable.
pub(crate) fn without_folder(folder: &TempDir, text: &impl ToString) -> String {
    text.to_string().replace(folder.path().to_str().unwrap(), "")
}

/// Encodes a grey PNG whose levels count up from 0, pixel by pixel.
pub(crate) fn png(width: u32, height: u32) -> Vec<u8> {
    let (mut file, levels): (_, Vec<_>) =
        (Vec::new(), (0..width * height).map(|it| it as u8).collect());
    png::Encoder::new(&mut file, width, height)
        .write_header()
        .unwrap()
        .write_image_data(&levels)
        .unwrap();
    file
}

/// Makes a mid-grey JPEG that has data for the given number of 8×8 `blocks`, even if its size needs
/// more. Each block takes two zero bits.
pub(crate) fn jpeg(width: u16, height: u16, blocks: usize, progressive: bool) -> Vec<u8> {
    let segment = |marker, body: &[u8]| [&[0xff, marker, 0, body.len() as u8 + 2], body].concat();
    let table = |name| segment(0xc4, &[&[name, 1][..], &[0; 16]].concat());
    let scan = |first, last, bits: usize| {
        [segment(0xda, &[1, 1, 0, first, last, 0]), vec![0; (blocks * bits).div_ceil(8)]].concat()
    };
    let frame = [&[8][..], &height.to_be_bytes(), &width.to_be_bytes(), &[1, 1, 0x11, 0]].concat();
    let parts = [
        vec![0xff, 0xd8],
        segment(0xdb, &[&[0][..], &[1; 64]].concat()),
        segment(if progressive { 0xc2 } else { 0xc0 }, &frame),
        table(0x00),
        table(0x10),
        if progressive { [scan(0, 0, 1), scan(1, 63, 1)].concat() } else { scan(0, 63, 2) },
        vec![0xff, 0xd9],
    ];
    parts.concat()
}
