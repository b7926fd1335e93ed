//! The other tests run on whatever back ends the CPU has, so they pass without AVX-512 too. `.ci/kernels` runs this one
//! first on its emulated CPU, to know that they won't leave that back end out.

use throng::{Crowd, Simd, author::builtin};

#[test]
#[ignore = "needs a CPU with AVX-512"]
fn avx512_is_among_the_back_ends_and_is_the_one_that_a_crowd_takes() {
    assert_eq!(Simd::available().collect::<Vec<_>>(), [Simd::Portable, Simd::Avx2, Simd::Avx512]);
    assert_eq!(Crowd::from(&builtin::model()).simd(), Simd::Avx512);
}
