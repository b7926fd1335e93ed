//! Lane operations per instruction set, and the choice between them.

/// An instruction set for the kernels.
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
