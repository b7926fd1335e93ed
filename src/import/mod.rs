//! glTF, FBX and sidecars, read into source data.
