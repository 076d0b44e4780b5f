//! A warp that only scales and translates. It is separable, so it runs as a resize, which is
//! several times as fast as a general warp.

use ndarray::ArrayRef3;
use resample_ops::{Coordinates, Mode, Rect, Resize};
use serde::Serialize;

use super::Margins;
use crate::{Error, Matrix, Size};

/// The transform from the point `p` to `scale * p + shift`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the type explains its fields")]
pub struct ScaleShift {
    pub scale: f64,
    pub shift: [f64; 2],
}

impl ScaleShift {
    pub(super) fn matrix(self) -> Matrix {
        Matrix::scale(self.scale, self.scale).then(Matrix::shift(self.shift[0], self.shift[1]))
    }

    pub(super) fn backward(self) -> Matrix {
        let scale = 1.0 / self.scale;
        Self { scale, shift: self.shift.map(|shift| -shift * scale) }.matrix()
    }

    /// Works out what an output of `size` reads from an input of size `source`. Returns that part
    /// of the input; a one-pixel margin on each side where the output reaches past it, since OpenCV
    /// blends edge pixels with the fill colour; and the transform from the padded part to the
    /// output.
    pub(crate) fn window(self, source: Size, size: Size) -> (Rect<usize>, Margins, Self) {
        // The first and last input index that are read on one axis, clamped so that at least one is
        // inside the input.
        let reach = |axis, inputs: usize, outputs| {
            let [first, last] = self.ends(axis, outputs).map(|position| position.floor() as isize);
            (first.clamp(-1, inputs as isize - 1), last.clamp(-1, inputs as isize - 1) + 1)
        };
        let (left, right) = reach(0, source.width, size.width);
        let (top, bottom) = reach(1, source.height, size.height);
        let part = Rect {
            left: left.max(0) as usize,
            top: top.max(0) as usize,
            right: source.width.min(right as usize + 1),
            bottom: source.height.min(bottom as usize + 1),
        };
        let margins = Margins {
            left: usize::from(left < 0),
            top: usize::from(top < 0),
            right: right as usize + 1 - part.right,
            bottom: bottom as usize + 1 - part.bottom,
        };
        let Self { scale, shift: [x, y] } = self;
        (part, margins, Self { scale, shift: [x + scale * left as f64, y + scale * top as f64] })
    }

    /// Renders from a padded [window](Self::window). Positions beyond the centres of its outermost
    /// pixels get `fill`.
    pub(super) fn render(
        self,
        source: &ArrayRef3<u8>,
        target: &mut ArrayRef3<u8>,
        fill: u8,
    ) -> Result<(), Error> {
        let ((rows, columns, _), (height, width, _)) = (source.dim(), target.dim());
        let [left, right] = self.ends(0, width).map(|x| (x / (columns - 1) as f64) as f32);
        let [top, bottom] = self.ends(1, height).map(|y| (y / (rows - 1) as f64) as f32);
        let resize = Resize::to([height, width])
            .axes([0, 1])
            .mode(Mode::Linear)
            .coordinates(Coordinates::TfCropAndResize)
            .roi([top, left, bottom, right])
            .extrapolation_value(fill.into());
        Ok(resize.parallel(false).run_into(source, target)?)
    }

    /// The input coordinates of the first and last of `outputs` pixels on `axis`. Input pixel
    /// centres are at integers.
    fn ends(self, axis: usize, outputs: usize) -> [f64; 2] {
        [0.5, outputs as f64 - 0.5].map(|centre| (centre - self.shift[axis]) / self.scale - 0.5)
    }
}
