//! Counts the bits that a progressive scan's blocks take, without decoding their values. The rules
//! are those of ITU-T T.81, annexes C and G.1.2.

use std::array;

/// Codes of up to this many bits are found with one table lookup.
const LOOKUP_BITS: usize = 10;

/// A scan's spectral selection: the coefficients that it codes, in zigzag order.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub(super) first: u32,
    pub(super) last: u32,
    /// Whether this is a refinement scan, which adds one bit to each coefficient.
    pub(super) refines: bool,
}

impl Band {
    pub(super) const fn mask(self) -> u64 {
        u64::MAX << self.first & u64::MAX >> (63 - self.last)
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(4))]
struct Code {
    /// The length in bits of the code and of the value after it, or 0 for an unused code.
    len: u8,
    /// How many zero coefficients precede the one that this code describes.
    zeros: u8,
    has_value: bool,
}

impl Code {
    /// Whether this is an end-of-band (EOB) code, which also starts a run of empty blocks.
    const fn ends_block(self) -> bool {
        !self.has_value && self.zeros < 15
    }
}

pub(super) struct HuffmanTable {
    short: [Code; 1 << LOOKUP_BITS],
    /// The longer codes in order, each with the exclusive end of its range of 16-bit prefixes.
    long: Vec<(usize, Code)>,
}

impl HuffmanTable {
    /// Builds the decoder from a DHT `table`: the number of codes of each length from 1 to 16,
    /// followed by their symbols.
    pub(super) fn new(table: &[u8]) -> Self {
        let mut codes = Self { short: [Code::default(); _], long: Vec::new() };
        let (counts, symbols) = table.split_at_checked(16).unwrap_or_default();
        let lens = (1..=16).zip(counts).flat_map(|(len, &count)| (0..count).map(move |_| len));
        let mut start = 0;
        for (len, &symbol) in lens.zip(symbols) {
            let code =
                Code { len: len + (symbol & 15), zeros: symbol >> 4, has_value: symbol & 15 != 0 };
            let end = start + (1 << (16 - len));
            match codes.short.get_mut(start >> (16 - LOOKUP_BITS)..end >> (16 - LOOKUP_BITS)) {
                Some(entries) if usize::from(len) <= LOOKUP_BITS => entries.fill(code),
                _ => codes.long.push((end, code)),
            }
            start = end;
        }
        codes
    }

    /// Whether `bytes` has enough bits to code the `band` of all the `blocks`. Each block is a bit
    /// mask of its nonzero coefficients, which this updates.
    #[inline(always)]
    pub(super) fn covers(&self, band: Band, blocks: &mut [u64], bytes: &[u8]) -> bool {
        let mut bits = BitReader::new(bytes);
        let mut blocks = blocks.iter_mut();
        while let Some(block) = blocks.next() {
            let run = if band.refines {
                self.skip_refinement(band, block, &mut bits)
            } else {
                self.skip_first_pass(band, block, &mut bits)
            };
            let Some(run) = run else { return false };
            // A block within an EOB run still has a correction bit for each nonzero coefficient.
            for block in blocks.by_ref().take(run).filter(|_| band.refines) {
                bits.position += (*block & band.mask()).count_ones() as usize;
            }
            if bits.position > bytes.len() * 8 {
                return false;
            }
        }
        true
    }

    /// Skips one block of a first scan, and returns the length of the EOB run after it.
    #[inline(always)]
    fn skip_first_pass(
        &self,
        band: Band,
        block: &mut u64,
        bits: &mut BitReader<'_>,
    ) -> Option<usize> {
        let mut next = band.first;
        while next <= band.last {
            let code = self.read(bits)?;
            if code.ends_block() {
                return Some(bits.eob_run(code));
            }
            next += u32::from(code.zeros);
            *block |= u64::from(code.has_value).unbounded_shl(next);
            next += 1;
        }
        Some(0)
    }

    /// Skips one block of a refinement scan, and returns the length of the EOB run after it.
    #[inline(always)]
    fn skip_refinement(
        &self,
        band: Band,
        block: &mut u64,
        bits: &mut BitReader<'_>,
    ) -> Option<usize> {
        let (mut next, mut zeros) = (band.first, !*block & band.mask());
        while next <= band.last {
            let code = self.read(bits)?;
            if code.ends_block() {
                let run = bits.eob_run(code);
                bits.position += ((*block & band.mask()) >> next).count_ones() as usize;
                return Some(run);
            }
            zeros = without_lowest(zeros, code.zeros);
            let position = zeros.trailing_zeros();
            // Each nonzero coefficient before the new one has a correction bit.
            bits.position +=
                (position.min(band.last + 1) - next).saturating_sub(code.zeros.into()) as usize;
            *block |= u64::from(code.has_value).unbounded_shl(position);
            (next, zeros) = (position + 1, without_lowest(zeros, 1));
        }
        Some(0)
    }

    #[inline(always)]
    fn read(&self, bits: &mut BitReader<'_>) -> Option<Code> {
        let start = usize::from(bits.peek());
        let mut code = self.short[start >> (16 - LOOKUP_BITS)];
        if code.len == 0 {
            code = self.long.iter().find(|&&(end, _)| start < end)?.1;
        }
        bits.position += usize::from(code.len);
        Some(code)
    }
}

/// Clears the lowest `count` set bits. The first three steps are branchless, because small counts
/// are common and the branch predictor cannot guess them.
#[inline(always)]
fn without_lowest(mut bits: u64, count: u8) -> u64 {
    for step in 0..3 {
        bits &= bits.wrapping_sub(u64::from(step < count));
    }
    (3..count).fold(bits, |bits, _| bits & bits.wrapping_sub(1))
}

struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
    /// The 64 bits from `start` on. They are loaded one code ahead, to hide the load's latency.
    word: u64,
    start: usize,
}

impl<'a> BitReader<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let mut bits = Self { bytes, position: 0, word: 0, start: 0 };
        bits.load();
        bits
    }

    /// Refills `word`, with zeros past the end of the data.
    #[inline(always)]
    fn load(&mut self) {
        let at = self.position / 8;
        let word = self.bytes.get(at..).and_then(<[u8]>::first_chunk).copied();
        let last = || array::from_fn(|it| self.bytes.get(at + it).copied().unwrap_or(0));
        (self.word, self.start) = (u64::from_be_bytes(word.unwrap_or_else(last)), at * 8);
    }

    #[inline(always)]
    fn peek(&mut self) -> u16 {
        if self.position - self.start > 48 {
            self.load();
        }
        let next = (self.word << (self.position - self.start) >> 48) as u16;
        self.load();
        next
    }

    /// Reads the length of the run of empty blocks that follows an EOB `code`.
    #[inline(always)]
    fn eob_run(&mut self, code: Code) -> usize {
        let extra = u32::from(self.peek()) >> (16 - code.zeros);
        self.position += usize::from(code.zeros);
        (1 << code.zeros) + extra as usize - 1
    }
}
