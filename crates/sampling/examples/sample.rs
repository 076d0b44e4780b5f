//! Makes multi-scale batches for a data set as large as ImageNet, on the rank that the launcher
//! assigned.

use sampling::{Error, MultiScale, Random, Shard, Size};

fn main() -> Result<(), Error> {
    let order = Random::new(1_281_167).seed(7);
    let sampler = MultiScale::new(order, [Size::square(160), Size::square(224)], 256);
    let batches = sampler.clone().shard(Shard::from_env()?).build()?;

    let mut epoch = batches.epoch(3);
    for batch in epoch.by_ref().take(3) {
        println!("{:?}, from sample {}", batch.size(), batch.indices()[0]);
    }

    // A checkpoint is serde data, to store with the model.
    let checkpoint = epoch.checkpoint();
    assert_eq!(batches.resume(&checkpoint)?.next(), epoch.next());

    let on_eight_ranks = sampler.shard(Shard::new(0, 8)?).build()?;
    println!("Eight ranks would finish in {} steps", on_eight_ranks.resume(&checkpoint)?.len());
    Ok(())
}
