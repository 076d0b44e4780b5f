use image_dataset::{ImageDataset, LabelColumn, Labels};
use xxhash_rust::xxh3::Xxh3;

/// A hash of each sample's path below the root, and of its label.
pub fn fingerprint<L: Labels<Column: Into<LabelColumn>>>(data: &ImageDataset<L>) -> String {
    let mut hasher = Xxh3::new();
    let mut add = |bytes: &[u8]| {
        hasher.update(&(bytes.len() as u64).to_le_bytes());
        hasher.update(bytes);
    };
    for (index, path) in data.paths().enumerate() {
        add(path.strip_prefix(data.root()).unwrap_or(&path).as_os_str().as_encoded_bytes());
        match data.labels().select(&[index]).into() {
            LabelColumn::None => {}
            LabelColumn::Classes(ids) => ids.iter().for_each(|id| add(&id.to_le_bytes())),
            LabelColumn::Texts(texts) => texts.iter().for_each(|text| add(text.as_bytes())),
        }
    }
    format!("{:016x}", hasher.digest())
}
