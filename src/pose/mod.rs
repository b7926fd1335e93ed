//! Batch sampling, blending, the hierarchy and outputs.
