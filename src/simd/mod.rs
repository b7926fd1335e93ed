//! Lane operations per instruction set, and the choice between them. All of the crate's `unsafe` is here.
//!
//! A *token* is a value that can be made only where the CPU has an instruction set. Holding one is the proof that
//! makes that set's intrinsics safe to call, so kernels are safe code, and the check runs once per call, at the edge.

mod append;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod bits;
mod block;
mod cache;
mod frames;
mod grouped;
mod lanes;
mod out;
mod portable;
pub(crate) mod step;
mod unfused;

pub(crate) use append::extend_while;
pub(crate) use bits::Bits;
pub(crate) use block::{BLOCK, Block, MAX_LANES, Packed, Quad, SLOT_TRACKS, WEIGHT_ONE, weights_at};
pub(crate) use cache::{prefetch, prefetch_byte, prefetch_ends, prefetch_lines, prefetch_next};
pub(crate) use frames::{Frames, Moments, Pair};
pub(crate) use grouped::{GROUP, Grouped};
pub(crate) use lanes::{Backend, Lanes, Line, Tile, Vector, with_lanes};
pub use out::Out;
pub(crate) use out::{Column, Rows, Upcoming};
pub(crate) use unfused::Unfused;

use crate::error::Error;
use std::{fmt, str::FromStr};

/// An instruction set for the kernels. It prints and parses as `portable`, `avx2` or `avx512`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Simd {
    /// Whatever the build targets: SSE2, NEON or wasm's SIMD.
    Portable,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512 F, DQ, BW and VL.
    Avx512,
}

impl Simd {
    const ALL: [Simd; 3] = [Simd::Portable, Simd::Avx2, Simd::Avx512];

    /// The widest set that this CPU has.
    pub fn detect() -> Simd {
        Simd::available().last().unwrap_or(Simd::Portable)
    }

    /// The sets that this CPU has, narrowest first.
    pub fn available() -> impl Iterator<Item = Simd> {
        Simd::ALL.into_iter().filter(|simd| simd.is_available())
    }

    /// Whether this CPU has the set.
    pub fn is_available(self) -> bool {
        self == Simd::Portable || !matches!(self.token(), Token::Portable(_))
    }

    /// The set's token, or the portable one if the CPU lacks the set.
    #[inline]
    pub(crate) fn token(self) -> Token {
        match self {
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 if has_avx2() => Token::Avx2(Avx2(())),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 if has_avx2() && has_avx512() => Token::Avx512(Avx512(())),
            _ => Token::Portable(Portable),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Simd::Portable => "portable",
            Simd::Avx2 => "avx2",
            Simd::Avx512 => "avx512",
        }
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Simd {
    type Err = Error;

    fn from_str(name: &str) -> Result<Simd, Error> {
        let found = Simd::ALL.into_iter().find(|simd| simd.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::not_found("throng", "instruction set", name, Simd::ALL.map(Simd::name)))
    }
}

/// The token of one instruction set.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Token {
    Portable(Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
}

impl Token {
    /// How many `f32`s a vector holds.
    pub fn lanes(self) -> usize {
        match self {
            Token::Portable(_) => 4,
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => 8,
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => 16,
        }
    }

    /// The cheapest token, of those that this one implies, to fill only `lanes` lanes with.
    pub fn narrowed(self, lanes: usize) -> Token {
        match (self, lanes) {
            #[cfg(target_arch = "x86_64")]
            (Token::Avx512(_), ..=8) => Token::Avx2(Avx2(())),
            _ => self,
        }
    }
}

/// The token that every CPU has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Portable;

/// Proof of the target features `avx2,fma,bmi1,bmi2,popcnt`.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Avx2(());

/// Proof of [`Avx2`]'s features and of `avx512f,avx512dq,avx512bw,avx512vl`.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Avx512(());

#[cfg(target_arch = "x86_64")]
#[inline]
fn has_avx2() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("popcnt")
}

#[cfg(target_arch = "x86_64")]
#[inline]
fn has_avx512() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("avx512f") && has!("avx512dq") && has!("avx512bw") && has!("avx512vl")
}
