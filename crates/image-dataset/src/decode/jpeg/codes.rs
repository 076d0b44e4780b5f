//! Counts the bits that a progressive scan's blocks take, without decoding their values. The rules
//! are those of ITU-T T.81, annexes C and G.1.2.

use std::array;

/// Codes of up to this many bits are found in one step.
const SHORT: usize = 10;

/// The coefficients that a scan codes, in zigzag order.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub(super) first: u32,
    pub(super) last: u32,
    /// Whether it adds one bit to what earlier scans gave.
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
    /// The bits of the code and of the value after it, or 0 where there is no such code.
    len: u8,
    /// How many zero coefficients come first.
    zeros: u8,
    has_value: bool,
}

impl Code {
    /// Whether it ends this block, and a run of empty ones after it.
    const fn ends_block(self) -> bool {
        !self.has_value && self.zeros < 15
    }
}

/// A Huffman table.
pub(super) struct Codes {
    short: [Code; 1 << SHORT],
    /// In order, each with the first 16 bits that start with a later one.
    long: Vec<(usize, Code)>,
}

impl Codes {
    /// The `table` has the number of codes of each length from 1 to 16, and then their symbols.
    pub(super) fn new(table: &[u8]) -> Self {
        let mut codes = Self { short: [Code::default(); _], long: Vec::new() };
        let (counts, symbols) = table.split_at_checked(16).unwrap_or_default();
        let lens = (1..=16).zip(counts).flat_map(|(len, &count)| (0..count).map(move |_| len));
        let mut start = 0;
        for (len, &symbol) in lens.zip(symbols) {
            let code =
                Code { len: len + (symbol & 15), zeros: symbol >> 4, has_value: symbol & 15 != 0 };
            let end = start + (1 << (16 - len));
            match codes.short.get_mut(start >> (16 - SHORT)..end >> (16 - SHORT)) {
                Some(entries) if usize::from(len) <= SHORT => entries.fill(code),
                _ => codes.long.push((end, code)),
            }
            start = end;
        }
        codes
    }

    /// Whether `bytes` hold the `band` of all the `blocks`. Each of those has a bit for every
    /// coefficient that is not zero so far.
    #[inline(always)]
    pub(super) fn cover(&self, band: Band, blocks: &mut [u64], bytes: &[u8]) -> bool {
        let mut bits = Bits::new(bytes);
        let mut blocks = blocks.iter_mut();
        while let Some(block) = blocks.next() {
            let end = if band.refines {
                self.refine(band, block, &mut bits)
            } else {
                self.start(band, block, &mut bits)
            };
            let Some(end) = end else { return false };
            // Even a block without new values has a bit for each of its old ones.
            for block in blocks.by_ref().take(end).filter(|_| band.refines) {
                bits.taken += (*block & band.mask()).count_ones() as usize;
            }
            if bits.taken > bytes.len() * 8 {
                return false;
            }
        }
        true
    }

    /// Passes a block's first bits, and gives how many empty blocks follow.
    #[inline(always)]
    fn start(&self, band: Band, block: &mut u64, bits: &mut Bits<'_>) -> Option<usize> {
        let mut next = band.first;
        while next <= band.last {
            let code = self.read(bits)?;
            if code.ends_block() {
                return Some(bits.run(code));
            }
            next += u32::from(code.zeros);
            *block |= u64::from(code.has_value).unbounded_shl(next);
            next += 1;
        }
        Some(0)
    }

    /// Passes a block's further bits, and gives how many blocks without new values follow.
    #[inline(always)]
    fn refine(&self, band: Band, block: &mut u64, bits: &mut Bits<'_>) -> Option<usize> {
        let (mut next, mut zeros) = (band.first, !*block & band.mask());
        while next <= band.last {
            let code = self.read(bits)?;
            if code.ends_block() {
                let run = bits.run(code);
                bits.taken += ((*block & band.mask()) >> next).count_ones() as usize;
                return Some(run);
            }
            zeros = without_lowest(zeros, code.zeros);
            let place = zeros.trailing_zeros();
            // Each old value on the way to the new one has a bit.
            bits.taken +=
                (place.min(band.last + 1) - next).saturating_sub(code.zeros.into()) as usize;
            *block |= u64::from(code.has_value).unbounded_shl(place);
            (next, zeros) = (place + 1, without_lowest(zeros, 1));
        }
        Some(0)
    }

    #[inline(always)]
    fn read(&self, bits: &mut Bits<'_>) -> Option<Code> {
        let start = usize::from(bits.peek());
        let mut code = self.short[start >> (16 - SHORT)];
        if code.len == 0 {
            code = self.long.iter().find(|&&(end, _)| start < end)?.1;
        }
        bits.taken += usize::from(code.len);
        Some(code)
    }
}

/// Clears the lowest `count` bits that are set. Small counts come at random, so take no branch.
#[inline(always)]
fn without_lowest(mut bits: u64, count: u8) -> u64 {
    for step in 0..3 {
        bits &= bits.wrapping_sub(u64::from(step < count));
    }
    (3..count).fold(bits, |bits, _| bits & bits.wrapping_sub(1))
}

struct Bits<'a> {
    bytes: &'a [u8],
    taken: usize,
    /// The 64 bits from `start` on. They are loaded a step early, so that no code waits for them.
    word: u64,
    start: usize,
}

impl<'a> Bits<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let mut bits = Self { bytes, taken: 0, word: 0, start: 0 };
        bits.load();
        bits
    }

    /// There are zeros past the end.
    #[inline(always)]
    fn load(&mut self) {
        let at = self.taken / 8;
        let word = self.bytes.get(at..).and_then(<[u8]>::first_chunk).copied();
        let last = || array::from_fn(|it| self.bytes.get(at + it).copied().unwrap_or(0));
        (self.word, self.start) = (u64::from_be_bytes(word.unwrap_or_else(last)), at * 8);
    }

    #[inline(always)]
    fn peek(&mut self) -> u16 {
        if self.taken - self.start > 48 {
            self.load();
        }
        let next = (self.word << (self.taken - self.start) >> 48) as u16;
        self.load();
        next
    }

    /// How many more blocks the `code` that ended one stands for.
    #[inline(always)]
    fn run(&mut self, code: Code) -> usize {
        let extra = u32::from(self.peek()) >> (16 - code.zeros);
        self.taken += usize::from(code.zeros);
        (1 << code.zeros) + extra as usize - 1
    }
}
