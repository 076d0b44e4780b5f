//! Multi-scale batches of ImageNet's size, for whichever rank the launcher says.

use dataprep::sampling::{Error, MultiScale, Random, Shard, Size};

fn main() -> Result<(), Error> {
    let order = Random::new(1_281_167).seed(7);
    let batches = MultiScale::new(order, [Size::square(160), Size::square(224)], 256)
        .shard(Shard::from_env()?)
        .build()?;

    let mut epoch = batches.epoch(3);
    for batch in epoch.by_ref().take(3) {
        println!("{:?}, from sample {}", batch.size(), batch.indices()[0]);
    }

    // An epoch is a function of its number, so any step can be reached directly.
    assert_eq!(batches.epoch(3).nth(3), epoch.next());
    println!("{} steps are left", epoch.len());
    Ok(())
}
