//! Resizes and samples a feature map, and shrinks a stream of frames with Pillow's exact bytes.

use ndarray::{Array3, Array4, array};
use resample_ops::{Error, GridSample, ImageResize, Like, Mode, Padding, Resize, Size, pillow};

fn main() -> Result<(), Error> {
    let features = Array4::from_shape_fn((1, 2, 4, 4), |(_, c, y, x)| (16 * c + 4 * y + x) as f32);
    let doubled = Resize::by([1.0, 1.0, 2.0, 2.0]).mode(Mode::Cubic).run(&features)?;
    println!("{:?}", doubled.dim());
    let grid = array![[[[0.0, 0.0], [1.5, 1.5]]]];
    let warped = GridSample::default().padding(Padding::Border).run(&features, &grid)?;
    println!("{warped}");

    let frames = [10, 20, 30].map(|level| Array3::<u8>::from_elem((720, 1280, 3), level));
    let mut small = Array3::zeros((224, 224, 3));
    let mut plan = ImageResize::to(Size { height: 224, width: 224 })
        .like(Like::Pillow(pillow::Filter::Bicubic))
        .plan(frames[0].dim())?;
    for frame in frames {
        plan.run_into(&frame, &mut small)?;
        println!("{:?} at level {}", small.dim(), small[[0, 0, 0]]);
    }
    Ok(())
}
