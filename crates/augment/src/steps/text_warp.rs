//! The three warps of PaddleOCR's `RecAug`, which it calls TIA (text image augmentation).

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context};
use super::text::is_large_enough;
use crate::{ControlPoint, Error, Generator, Operation, SettingError, Size};

/// Bends a line of text by moving control points, as PaddleOCR's `RecAug` does. An image with a
/// side under 20 pixels is left alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TextWarp {
    /// Which control points move, and in which directions.
    pub kind: TextWarpKind,
}

/// Which control points a [`TextWarp`] moves. `Distort` and `Stretch` divide the width into 3 to 6
/// segments, with control points at the top and bottom of each boundary.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextWarpKind {
    /// The corners move inwards, and the points on segment boundaries move in any direction. Unlike
    /// in PaddleOCR, vertical movement is limited to the image's height, so it does not grow with
    /// the length of the line.
    #[default]
    Distort,
    /// Each segment boundary moves horizontally.
    Stretch,
    /// The corners move vertically inwards.
    Perspective,
}

/// The direction from each corner to the inside, clockwise from the top left.
const INWARDS: [[f64; 2]; 4] = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];

/// The size, in whole pixels, of the range from which a shift along one axis is sampled.
#[derive(Clone, Copy)]
struct ShiftRange(usize);

impl ShiftRange {
    /// Samples an integer shift from 0 up to, but not including, the size of the range.
    fn one_way(self, generator: &mut Generator) -> f64 {
        generator.up_to(self.0.saturating_sub(1)) as f64
    }

    /// Like [`one_way`](Self::one_way), but with the range centred on 0.
    fn either_way(self, generator: &mut Generator) -> f64 {
        self.one_way(generator) - self.0 as f64 / 2.0
    }
}

impl TextWarpKind {
    fn draw(self, size: Size, generator: &mut Generator) -> Vec<ControlPoint> {
        let segments = if self == Self::Perspective { 1 } else { 3 + generator.up_to(3) };
        let segment = size.width / segments;
        let (width, height) = (size.width as f64, size.height as f64);
        let distortion = [ShiftRange(segment / 3), ShiftRange((segment / 3).min(size.height))];
        let corner_ranges = match self {
            Self::Distort => distortion,
            Self::Stretch => [ShiftRange(0); 2],
            Self::Perspective => [ShiftRange(0), ShiftRange(size.height / 2)],
        };

        let mut points = Vec::with_capacity(2 * segments + 2);
        let corners = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]];
        for (corner, inwards) in corners.into_iter().zip(INWARDS) {
            let shift = [0, 1].map(|axis| inwards[axis] * corner_ranges[axis].one_way(generator));
            points.push(moved(corner, shift));
        }
        for boundary in 1..segments {
            let shifts = if self == Self::Distort {
                [(); 2].map(|()| distortion.map(|range| range.either_way(generator)))
            } else {
                [[ShiftRange(4 * segment / 5).either_way(generator), 0.0]; 2]
            };
            let x = (boundary * segment) as f64;
            points.extend([moved([x, 0.0], shifts[0]), moved([x, height], shifts[1])]);
        }
        points
    }
}

fn moved(from: [f64; 2], shift: [f64; 2]) -> ControlPoint {
    ControlPoint { from, to: [from[0] + shift[0], from[1] + shift[1]] }
}

impl Behavior for TextWarp {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        Ok(())
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        context.canvas.check_no_targets("TextWarp")?;
        let size = context.canvas.size();
        if !is_large_enough(size) {
            return Ok(());
        }
        let points = self.kind.draw(size, &mut context.generator);
        context.canvas.apply(Operation::TextWarp { points })
    }
}
