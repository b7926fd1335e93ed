//! How much a model file may ask for. Each limit is far above real content, and is checked before the memory is taken.
//!
//! A few bytes can claim a billion keys, or use one accessor a million times, so most limits are running totals.

/// A limit, and the noun for what it counts.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: usize,
    what: &'static str,
}

/// One model file. A glTF file's buffers, once decompressed, may add as much again.
pub const BYTES: Limit = Limit { most: 1 << 30, what: "bytes" };
pub const JSON_VALUES: Limit = Limit { most: 16_000_000, what: "JSON values" };
pub const JSON_DEPTH: Limit = Limit { most: 128, what: "levels of JSON nesting" };
pub const NODES: Limit = Limit { most: 250_000, what: "nodes" };
pub const NODE_DEPTH: Limit = Limit { most: 1_024, what: "levels of nested nodes" };
pub const JOINTS: Limit = Limit { most: 16_384, what: "joints" };
pub const PALETTE: Limit = Limit { most: 1 << 18, what: "joints over all skins" };
pub const MORPHS: Limit = Limit { most: 16_384, what: "morph targets" };
pub const KEYS: Limit = Limit { most: 50_000_000, what: "keys" };
/// What a channel counts for besides its keys, since even one with a single key takes memory.
pub const KEYS_PER_CHANNEL: usize = 10;
pub const MESHES: Limit = Limit { most: 250_000, what: "meshes" };
/// Each morph target, and each four joints that a vertex can follow, count a mesh's vertices again.
pub const VERTICES: Limit = Limit { most: 50_000_000, what: "vertices" };
pub const TRIANGLES: Limit = Limit { most: 50_000_000, what: "triangles" };
/// Many items copy their name from one owner, so the copies are kept small.
pub const NAME_BYTES: Limit = Limit { most: 1_024, what: "bytes in a name" };
/// What `ufbx` may allocate while it parses, and again for the scene that it returns.
pub const FBX_MEMORY: usize = u32::MAX as usize;

impl Limit {
    pub fn check(self, count: usize) -> Result<(), String> {
        match count <= self.most {
            true => Ok(()),
            false => Err(format!("the file asks for {count} {}; the limit is {}", self.what, self.most)),
        }
    }

    pub fn budget(self) -> Budget {
        Budget { limit: self, spent: 0 }
    }
}

/// A running total under a limit.
pub struct Budget {
    limit: Limit,
    spent: usize,
}

impl Budget {
    pub fn spend(&mut self, count: usize) -> Result<(), String> {
        self.spent = self.spent.saturating_add(count);
        self.limit.check(self.spent)
    }
}

/// The running totals of a file's meshes.
pub struct MeshBudget {
    pub meshes: Budget,
    pub vertices: Budget,
    pub triangles: Budget,
    pub morphs: Budget,
    pub palette: Budget,
}

impl MeshBudget {
    pub fn new() -> MeshBudget {
        let [meshes, vertices, triangles, morphs, palette] =
            [MESHES, VERTICES, TRIANGLES, MORPHS, PALETTE].map(Limit::budget);
        MeshBudget { meshes, vertices, triangles, morphs, palette }
    }
}
