//! The three warps of PaddleOCR's `RecAug`, which it calls TIA.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::text::is_large_enough;
use crate::step::{Behavior, Context};
use crate::{ControlPoint, Error, Generator, Operation, SettingError, Size};

/// Bends a line of text by moving control points, as PaddleOCR's `RecAug` does. A picture with a
/// side under 20 pixels is left alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TextWarp {
    /// Which points move, and how.
    pub kind: TextWarpKind,
}

/// Which points a [`TextWarp`] moves. The first two kinds cut the width into 3 to 6 segments.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextWarpKind {
    /// The corners move inwards, and the top and the bottom of each cut move any way. Unlike in
    /// PaddleOCR, their vertical range is at most the height, and does not grow with a long line.
    #[default]
    Distort,
    /// Each cut moves sideways.
    Stretch,
    /// The corners move vertically inwards.
    Perspective,
}

/// The direction from each corner to the inside, clockwise from the top left.
const INWARDS: [[f64; 2]; 4] = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];

/// A range of moves along one axis, which is a number of whole pixels.
#[derive(Clone, Copy)]
struct Reach(usize);

impl Reach {
    /// A move from 0 up to, but not including, the reach.
    fn one_way(self, generator: &mut Generator) -> f64 {
        generator.up_to(self.0.saturating_sub(1)) as f64
    }

    /// As [`one_way`](Self::one_way), less half of the reach.
    fn either_way(self, generator: &mut Generator) -> f64 {
        self.one_way(generator) - self.0 as f64 / 2.0
    }
}

impl TextWarpKind {
    fn draw(self, size: Size, generator: &mut Generator) -> Vec<ControlPoint> {
        let segments = if self == Self::Perspective { 1 } else { 3 + generator.up_to(3) };
        let segment = size.width / segments;
        let (width, height) = (size.width as f64, size.height as f64);
        let distortion = [Reach(segment / 3), Reach((segment / 3).min(size.height))];
        let corner_reaches = match self {
            Self::Distort => distortion,
            Self::Stretch => [Reach(0); 2],
            Self::Perspective => [Reach(0), Reach(size.height / 2)],
        };

        let mut points = Vec::with_capacity(2 * segments + 2);
        let corners = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]];
        for (corner, inwards) in corners.into_iter().zip(INWARDS) {
            let shift = [0, 1].map(|axis| inwards[axis] * corner_reaches[axis].one_way(generator));
            points.push(moved(corner, shift));
        }
        for cut in 1..segments {
            let shifts = if self == Self::Distort {
                [(); 2].map(|()| distortion.map(|reach| reach.either_way(generator)))
            } else {
                [[Reach(4 * segment / 5).either_way(generator), 0.0]; 2]
            };
            let x = (cut * segment) as f64;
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
