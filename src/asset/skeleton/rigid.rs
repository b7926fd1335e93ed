//! A skeleton whose joints don't stretch, compiled into steps that compose quaternions instead of matrices.
//!
//! Where every scale is even, a joint's model-space matrix is a position, a rotation and a fixed size. An inverse bind is
//! nearly always of that form too, so a skinning matrix is:
//!
//! ```text
//! rotation = parent's rotation × local rotation       16 multiplications
//! frame    = rotation × the bind's rotation           16
//! axes     = size × the matrix of frame               22, with normalising
//! position = parent's position + parent's axes × arm   9
//! origin   = position + axes × the bind's arm          9
//! ```
//!
//! Whole matrices take 96, and twice the loads and stores. An *arm* is an offset in the space of a joint's frame. No matrix is
//! kept: a joint hands its children their positions while its axes are still in registers.
//!
//! A joint may have further outputs: those of the still joints below it, or its own in another skin. Each is the matrix above
//! times a fixed offset, and is computed afterwards, from the output. See [`Carry`].

use super::{
    parts::Joint,
    products::{Output, Outputs},
};
use crate::{asset::transform::Mat3x4, simd::Quad};
use glam::{DAffine3, DMat3, DQuat, DVec3};
use std::ops::Range;

/// The share by which a scale's axes, or a bind's, may differ and still count as even. Exporters leave a few millionths.
const EVEN: f64 = 5e-6;
/// The sizes of a bind that serves as a joint's frame. Offsets are divided by it, and must stay well within an `f32`.
const SIZES: Range<f64> = 1e-12..1e12;
/// How many times further from its joint than the nearest output a bind may have its origin.
const FURTHEST: f32 = 16.0;
/// Blended rotations are shorter than 1, so a chain's product is normalised at every so many levels, long before it underflows.
const LEVELS: usize = 8;

/// The lists that `pose::rigid` walks.
#[derive(Clone, Debug, Default)]
pub(crate) struct RigidProgram {
    /// Parents come first, and otherwise a joint is far from its parent, whose result it would wait for.
    pub turns: Vec<Turn>,
    /// These three are by joint, up to the last that an output depends on.
    pub places: Vec<Place>,
    pub forms: Vec<Form>,
    pub links: Vec<Link>,
    /// The roots, and then each joint's children together.
    pub arms: Vec<Arm>,
    /// How many of `arms` are roots.
    pub roots: usize,
    /// The outputs of the joints that have no bind, each as the matrix after its joint's frame.
    pub products: Vec<Output>,
    /// The further outputs of the joints that have one, and a matrix for each.
    pub carries: Vec<Carry>,
    pub offsets: Vec<Mat3x4>,
}

/// Computes a joint's rotation. A root's is its local one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Turn {
    pub joint: u16,
    pub parent: u16,
    pub normalizes: bool,
}

/// All that most joints need, in one cache line.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Place {
    /// Its bind's rotation. Without one, its frame is its rotation.
    pub bind: Option<Quad>,
    pub size: f32,
    pub twice_size: f32,
    /// Where its matrix has its origin, and which item of the output that is.
    pub arm: [f32; 3],
    pub at: Option<u32>,
    /// Its first child, if it has any.
    pub child: Arm,
}

const _: () = assert!(size_of::<Place>() == 64);

/// How much there is to placing a joint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    /// It has a bind, and no child.
    Leaf,
    /// Likewise with one child, whose translation is at rest.
    Chain,
    /// Likewise with several.
    Fork,
    /// Anything else.
    Other,
}

/// The rest of what a joint may need.
#[derive(Clone, Debug, Default)]
pub(crate) struct Link {
    pub parent: Option<u16>,
    /// The matrix from its parent's own space to that of its parent's frame.
    pub to_frame: Mat3x4,
    /// Its parts of the program's `arms` and `products`.
    pub children: Range<usize>,
    pub products: Range<usize>,
}

/// Where a joint rests, from its parent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Arm {
    pub joint: u16,
    pub rest: [f32; 3],
}

/// Neighbouring items of the output, each of which is the item `from` times its own offset. So a hand carries fingers that don't
/// move, with one product for each and no transposing.
#[derive(Clone, Debug)]
pub(crate) struct Carry {
    pub from: u32,
    pub to: Range<u32>,
}

/// A matrix with no shear and an even scale, which is negative for a reflection.
#[derive(Clone, Copy)]
struct Similarity {
    rotation: DQuat,
    size: f64,
    translation: DVec3,
}

impl Similarity {
    const IDENTITY: Similarity = Similarity { rotation: DQuat::IDENTITY, size: 1.0, translation: DVec3::ZERO };

    fn of(matrix: Mat3x4) -> Option<Similarity> {
        let DAffine3 { matrix3, translation } = widen(matrix);
        let size = libm::cbrt(matrix3.determinant());
        let turn = matrix3 / size;
        let is_rigid = (turn.transpose() * turn).abs_diff_eq(DMat3::IDENTITY, 2.0 * EVEN);
        (is_rigid && SIZES.contains(&size.abs())).then(|| Similarity {
            rotation: DQuat::from_mat3(&turn).normalize(),
            size,
            translation,
        })
    }

    fn inverse_axes(&self) -> DMat3 {
        DMat3::from_quat(self.rotation.conjugate()) / self.size
    }
}

impl RigidProgram {
    /// `None` if a joint that the outputs depend on rests at an uneven scale.
    pub(super) fn new(joints: &[Joint], outputs: &Outputs) -> Option<RigidProgram> {
        let needed = || (0..joints.len()).filter(|joint| outputs.needs(*joint));
        let count = needed().next_back().map_or(0, |last| last + 1);
        let mut program = RigidProgram {
            places: vec![Place::default(); count],
            forms: vec![Form::Other; count],
            links: vec![Link::default(); count],
            ..RigidProgram::default()
        };
        let roots = Vec::from_iter(needed().filter(|joint| joints[*joint].parent.is_none()));
        program.roots = program.add_arms(joints, &roots, &Similarity::IDENTITY).len();

        // Each joint's number of ancestors, and its scale in model space.
        let mut depths = vec![0usize; count];
        let mut sizes = vec![1.0; count];
        for joint in needed() {
            let children = &outputs.children[joint];
            sizes[joint] = even_size(joints[joint].rest.scale.as_dvec3())?;
            if let Some(parent) = joints[joint].parent() {
                depths[joint] = depths[parent] + 1;
                sizes[joint] *= sizes[parent];
                let normalizes = (depths[joint] + 1).is_multiple_of(LEVELS) && !children.is_empty();
                program.turns.push(Turn { joint: joint as u16, parent: parent as u16, normalizes });
            }
            program.add_joint(joints, joint, sizes[joint], outputs);
        }
        program.turns.sort_by_key(|turn| depths[usize::from(turn.joint)]);
        // The program is kept as long as the model, and a clone has no spare capacity.
        Some(program.clone())
    }

    /// Gives an arm to each of the `children` of a joint that has this `bind`.
    fn add_arms(&mut self, joints: &[Joint], children: &[usize], bind: &Similarity) -> Range<usize> {
        let first = self.arms.len();
        let to_frame = bind.inverse_axes();
        for &child in children {
            self.links[child].parent = joints[child].parent;
            self.links[child].to_frame = narrow(DAffine3::from_mat3(to_frame));
            let rest = to_frame * joints[child].rest.translation.as_dvec3();
            self.arms.push(Arm { joint: child as u16, rest: rest.as_vec3().into() });
        }
        first..self.arms.len()
    }

    /// Fills in a joint that has this `size` in model space.
    fn add_joint(&mut self, joints: &[Joint], joint: usize, size: f64, outputs: &Outputs) {
        let own = &outputs.of_joint[joint];
        let found = find_bind(own);
        let bound = found.map(|(output, _)| output);
        let bind = found.map_or(Similarity::IDENTITY, |(_, bind)| bind);
        let to_frame = bind.inverse_axes();
        let children = self.add_arms(joints, &outputs.children[joint], &bind);
        let size = (size * bind.size) as f32;
        self.places[joint] = Place {
            bind: (bind.rotation != DQuat::IDENTITY).then(|| bind.rotation.as_quat().to_array()),
            size,
            twice_size: 2.0 * size,
            arm: (to_frame * bind.translation).as_vec3().into(),
            at: bound.map(|output| output.at),
            child: self.arms.get(children.start).copied().unwrap_or_default(),
        };

        let first_product = self.products.len();
        for output in own.iter().filter(|output| bound.is_none_or(|bound| bound.at != output.at)) {
            let Some(bound) = bound else {
                self.products.push(*output);
                continue;
            };
            self.offsets.push(narrow(widen(bound.then).inverse() * widen(output.then)));
            match self.carries.last_mut().filter(|last| last.from == bound.at && last.to.end == output.at) {
                Some(last) => last.to.end += 1,
                None => self.carries.push(Carry { from: bound.at, to: output.at..output.at + 1 }),
            }
        }
        let products = first_product..self.products.len();
        self.forms[joint] = match (bound, products.len(), children.len()) {
            (Some(_), 0, 0) => Form::Leaf,
            (Some(_), 0, 1) => Form::Chain,
            (Some(_), 0, _) => Form::Fork,
            _ => Form::Other,
        };
        self.links[joint].children = children;
        self.links[joint].products = products;
    }
}

/// A joint's *bind*, the matrix from its frame to its own space: the first of its `outputs` that is a similarity and is near.
///
/// The others are [carried](Carry) by that one, and so take on its rounding error, which grows with its distance. A prop
/// that is parked out of sight would make its hand shake.
fn find_bind(outputs: &[Output]) -> Option<(&Output, Similarity)> {
    let distance = |output: &Output| output.then.translation().abs().max_element();
    let nearest = outputs.iter().map(distance).fold(f32::INFINITY, f32::min);
    let mut near = outputs.iter().filter(|output| distance(output) <= nearest * FURTHEST);
    near.find_map(|output| Some((output, Similarity::of(output.then)?)))
}

/// The one factor of a scale that has the same along all axes.
fn even_size(scale: DVec3) -> Option<f64> {
    let size = scale.element_sum() / 3.0;
    scale.abs_diff_eq(DVec3::splat(size), size.abs() * EVEN).then_some(size)
}

fn widen(matrix: Mat3x4) -> DAffine3 {
    matrix.to_affine().as_daffine3()
}

fn narrow(matrix: DAffine3) -> Mat3x4 {
    matrix.as_affine3a().into()
}
