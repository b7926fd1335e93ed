//! Humanoids as different vendors rig them, all posed by one model of a body.
//!
//! The body is a table of points in a T pose that faces +Z. A pose gives each point's part a rotation in model space. A
//! rig hangs its joints on those points, with its own names, hierarchy and axes, so what each of its joints should do in
//! any pose is known without retargeting anything.

use crate::measure::Anatomy;
use std::{collections::HashMap, f32::consts::PI};
use throng::{
    Transform,
    author::{Binding, Channel, JointSource, MeshSource, ModelSource, SkinSource, Take},
    glam::{Affine3A, EulerRot, Quat, Vec3, vec3},
};

/// Each point, the one that it hangs from, and its offset from that. Those from `clavicle` on are the left side's.
const POINTS: &[(&str, &str, [f32; 3])] = &[
    ("hips", "", [0.0, 0.0, 0.0]),
    ("waist", "hips", [0.0, 0.1, 0.0]),
    ("ribs", "waist", [0.0, 0.12, 0.0]),
    ("chest", "ribs", [0.0, 0.13, 0.0]),
    ("neck", "chest", [0.0, 0.17, 0.0]),
    ("head", "neck", [0.0, 0.09, 0.01]),
    ("crown", "head", [0.0, 0.2, 0.0]),
    ("clavicle", "chest", [0.04, 0.11, 0.0]),
    ("arm", "clavicle", [0.14, 0.0, 0.0]),
    ("elbow", "arm", [0.28, 0.0, 0.0]),
    ("wrist", "elbow", [0.26, 0.0, 0.0]),
    ("thumb", "wrist", [0.03, -0.01, 0.03]),
    ("thumb2", "thumb", [0.03, 0.0, 0.02]),
    ("index", "wrist", [0.09, 0.0, 0.03]),
    ("index2", "index", [0.04, 0.0, 0.0]),
    ("middle", "wrist", [0.095, 0.0, 0.0]),
    ("middle2", "middle", [0.04, 0.0, 0.0]),
    ("eye", "head", [0.03, 0.08, 0.08]),
    ("thigh", "hips", [0.09, -0.05, 0.0]),
    ("knee", "thigh", [0.0, -0.43, 0.0]),
    ("ankle", "knee", [0.0, -0.42, 0.0]),
    ("ball", "ankle", [0.0, -0.06, 0.13]),
    ("tip", "ball", [0.0, 0.0, 0.07]),
];
const FIRST_SIDED: usize = 7;
const ANKLE: f32 = 0.08;

/// A naming and a hierarchy.
#[derive(Clone, Copy)]
pub struct Vendor {
    pub name: &'static str,
    pub prefix: &'static str,
    pub sides: [&'static str; 2],
    /// A chain on each line: its parent or `-`, then `name=point` for each joint. `#` is a side, `~` a space, `a>b` is
    /// halfway from one point to another, and `floor` is the origin. A `?` marks a control, which needn't move.
    pub chains: &'static str,
}

pub const MIXAMO: Vendor = Vendor {
    name: "Mixamo",
    prefix: "mixamorig:",
    sides: ["Left", "Right"],
    chains: "- Hips=hips Spine=waist Spine1=ribs Spine2=chest Neck=neck Head=head HeadTop_End=crown
        Spine2 #Shoulder=clavicle #Arm=arm #ForeArm=elbow #Hand=wrist #HandIndex1=index #HandIndex2=index2
        #Hand #HandThumb1=thumb #HandThumb2=thumb2
        #Hand #HandMiddle1=middle #HandMiddle2=middle2
        Hips #UpLeg=thigh #Leg=knee #Foot=ankle #ToeBase=ball #Toe_End=tip",
};

pub const UNREAL: Vendor = Vendor {
    name: "Unreal",
    prefix: "",
    sides: ["l", "r"],
    chains:
        "- root=floor pelvis=hips spine_01=hips>waist spine_02=waist spine_03=ribs spine_04=ribs>chest spine_05=chest
        spine_05 neck_01=neck neck_02=neck>head head=head
        spine_05 clavicle_#=clavicle upperarm_#=arm lowerarm_#=elbow hand_#=wrist
        upperarm_# upperarm_twist_01_#=arm>elbow
        lowerarm_# lowerarm_twist_01_#=elbow>wrist
        hand_# index_metacarpal_#=wrist>index index_01_#=index index_02_#=index2
        hand_# middle_metacarpal_#=wrist>middle middle_01_#=middle middle_02_#=middle2
        hand_# thumb_01_#=thumb thumb_02_#=thumb2
        pelvis thigh_#=thigh calf_#=knee foot_#=ankle ball_#=ball
        thigh_# thigh_twist_01_#=thigh>knee
        root ik_foot_root=floor
        ik_foot_root ik_foot_#=ankle?",
};

/// Vendors whose hierarchy is a body's, so that rotations alone pose them.
pub const VENDORS: &[Vendor] = &[
    MIXAMO,
    UNREAL,
    Vendor {
        name: "Ready Player Me",
        prefix: "",
        sides: ["Left", "Right"],
        chains: "- Hips=hips Spine=waist Spine1=ribs Spine2=chest Neck=neck Head=head HeadTop_End=crown
            Head #Eye=eye
            Spine2 #Shoulder=clavicle #Arm=arm #ForeArm=elbow #Hand=wrist #HandIndex1=index #HandIndex2=index2
            Hips #UpLeg=thigh #Leg=knee #Foot=ankle #ToeBase=ball #Toe_End=tip",
    },
    Vendor {
        name: "VRM",
        prefix: "J_Bip_",
        sides: ["L", "R"],
        chains: "- Root=floor C_Hips=hips C_Spine=waist C_Chest=ribs C_UpperChest=chest C_Neck=neck C_Head=head
            C_UpperChest #_Shoulder=clavicle #_UpperArm=arm #_LowerArm=elbow #_Hand=wrist #_Index1=index #_Index2=index2
            C_Hips #_UpperLeg=thigh #_LowerLeg=knee #_Foot=ankle #_ToeBase=ball",
    },
    Vendor {
        name: "Unity",
        prefix: "",
        sides: ["Left", "Right"],
        chains: "- Hips=hips Spine=waist Chest=chest Neck=neck Head=head
            Chest #Shoulder=clavicle #UpperArm=arm #LowerArm=elbow #Hand=wrist
            #Hand #IndexProximal=index #IndexIntermediate=index2
            Hips #UpperLeg=thigh #LowerLeg=knee #Foot=ankle #Toes=ball",
    },
    Vendor {
        name: "Rigify",
        prefix: "DEF-",
        sides: ["L", "R"],
        chains: "- spine=hips spine.001=waist spine.002=ribs spine.003=chest spine.004=neck spine.005=neck>head spine.006=head
            spine.003 shoulder.#=clavicle upper_arm.#=arm upper_arm.#.001=arm>elbow forearm.#=elbow
            forearm.# forearm.#.001=elbow>wrist hand.#=wrist palm.01.#=wrist>index f_index.01.#=index f_index.02.#=index2
            spine thigh.#=thigh thigh.#.001=thigh>knee shin.#=knee shin.#.001=knee>ankle foot.#=ankle toe.#=ball",
    },
    Vendor {
        name: "Biped",
        prefix: "Bip01",
        sides: ["L", "R"],
        chains: "- =hips ~Pelvis=hips ~Spine=hips>waist ~Spine1=ribs ~Spine2=chest ~Neck=chest>neck ~Head=head ~HeadNub=crown
            ~Neck ~#~Clavicle=clavicle ~#~UpperArm=arm ~#~Forearm=elbow ~#~Hand=wrist ~#~Finger1=index ~#~Finger11=index2
            ~#~Hand ~#~Finger0=thumb ~#~Finger01=thumb2
            ~#~Hand ~#~Finger2=middle ~#~Finger21=middle2
            ~Spine ~#~Thigh=thigh ~#~Calf=knee ~#~Foot=ankle ~#~Toe0=ball ~#~Toe0Nub=tip",
    },
    Vendor {
        name: "Character Creator",
        prefix: "CC_Base_",
        sides: ["L", "R"],
        chains: "- BoneRoot=floor Hip=hips Waist=waist Spine01=ribs Spine02=chest NeckTwist01=neck NeckTwist02=neck>head Head=head
            Spine02 #_Clavicle=clavicle #_Upperarm=arm #_Forearm=elbow #_Hand=wrist #_Mid1=middle #_Mid2=middle2
            #_Upperarm #_ElbowShareBone=elbow?
            Hip Pelvis=hips
            Pelvis #_Thigh=thigh #_Calf=knee #_Foot=ankle #_ToeBase=ball #_MidToe1=tip",
    },
    Vendor {
        name: "motion capture, with other words for the limbs",
        prefix: "",
        sides: ["l", "r"],
        chains: "- root=hips lowerback=waist upperback=ribs thorax=chest lowerneck=neck head=head
            thorax #clavicle=clavicle #humerus=arm #radius=elbow #wrist=wrist
            root #hipjoint=hips #femur=thigh #tibia=knee #foot=ankle #toes=ball",
    },
    Vendor {
        name: "shoulders for upper arms, under a prefix that names a side",
        prefix: "R2_Dummy_",
        sides: ["L", "R"],
        chains: "- Root=floor Hips=hips Spine_01=waist Spine_02=chest Neck=neck Head=head
            Spine_02 Clavicle_#=clavicle Shoulder_#=arm Elbow_#=elbow Hand_#=wrist IndexFinger_01_#=index IndexFinger_02_#=index2
            Hips Hip_#=thigh Knee_#=knee Ankle_#=ankle Ball_#=ball Toes_#=tip",
    },
    Vendor {
        name: "numbered bones",
        prefix: "Bone.",
        sides: ["1", "2"],
        chains: "- 0=floor 1=hips 2=waist 3=chest 4=neck 5=head 6=crown
            3 #10=clavicle #11=arm #12=elbow #13=wrist #14=index #15=index2
            #13 #16=thumb #17=thumb2
            #13 #18=middle #19=middle2
            1 #20=thigh #21=knee #22=ankle #23=ball #24=tip",
    },
    Vendor {
        name: "German, with twist joints",
        prefix: "",
        sides: ["links", "rechts"],
        chains: "- Becken=hips Bauch=waist Brust=chest Hals=neck Kopf=head
            Kopf Auge_#=eye
            Brust Oberarm_#=arm Drehung_#=arm>elbow Unterarm_#=elbow Elle_#=elbow>wrist Faust_#=wrist
            Becken Schenkel_#=thigh Wade_#=knee Fuss_#=ankle Zehen_#=ball",
    },
];

/// Vendors some of whose bones hang from the root, wherever they are in the body.
pub const LOOSE_VENDORS: &[Vendor] = &[
    Vendor {
        name: "Rigify, deforming bones only",
        prefix: "DEF-",
        sides: ["L", "R"],
        chains:
            "- root=floor spine=hips spine.001=waist spine.002=ribs spine.003=chest spine.004=neck spine.005=neck>head
            spine.005 spine.006=head
            root shoulder.#=clavicle
            root upper_arm.#=arm upper_arm.#.001=arm>elbow forearm.#=elbow forearm.#.001=elbow>wrist hand.#=wrist
            root thigh.#=thigh thigh.#.001=thigh>knee shin.#=knee shin.#.001=knee>ankle foot.#=ankle toe.#=ball",
    },
    Vendor {
        name: "Rigify, with its controls",
        prefix: "",
        sides: ["L", "R"],
        chains:
            "- root=floor DEF-spine=hips DEF-spine.001=waist DEF-spine.002=ribs DEF-spine.003=chest DEF-spine.004=neck
            DEF-spine.004 DEF-spine.005=neck>head DEF-spine.006=head
            root torso=hips? spine_fk=hips? ORG-spine=hips?
            torso spine_fk.002=chest? neck=neck? head=head? ORG-face=head?
            ORG-face DEF-lid.#=eye
            spine_fk.002 ORG-shoulder.#=clavicle? DEF-upper_arm.#=arm DEF-forearm.#=elbow DEF-hand.#=wrist
            spine_fk.002 DEF-shoulder.#=clavicle
            ORG-spine DEF-thigh.#=thigh DEF-shin.#=knee DEF-foot.#=ankle DEF-toe.#=ball
            root foot_ik.#=ankle? toe.#=ball?",
    },
    Vendor {
        name: "feet on the root",
        prefix: "",
        sides: ["L", "R"],
        chains: "- Root=floor Body=hips Hips=hips Abdomen=waist Torso=chest Neck=neck Head=head
            Torso Shoulder.#=clavicle UpperArm.#=arm LowerArm.#=elbow Palm.#=wrist
            Body UpperLeg.#=thigh LowerLeg.#=knee
            Root Foot.#=ankle",
    },
];

/// How a vendor's rig is set up in a file.
#[derive(Clone, Copy, Debug)]
pub struct Build {
    /// How far the arms hang below the level, in degrees: 0 for a T pose, 45 for an A.
    pub droop: f32,
    /// The turn from +Z, in degrees.
    pub facing: f32,
    /// The scale of an armature node above the skeleton, which also lies on its back.
    pub armature: Option<f32>,
    /// Gives each joint axes at random. Without it they are the model's.
    pub roll: Option<u64>,
    /// What the legs' lengths are multiplied by, and the rest of the body's.
    pub legs: f32,
    pub trunk: f32,
    /// Without a skin, it rests in this moment of its take.
    pub rests_at: Option<f32>,
}

pub const PLAIN: Build =
    Build { droop: 0.0, facing: 0.0, armature: None, roll: None, legs: 1.0, trunk: 1.0, rests_at: None };

/// How fast the take travels, for each metre of leg.
pub const PACE: f32 = 1.5;

/// A point's rotation against the one that it hangs from, on the left side, in a stride with gestures.
fn stride(point: &str, phase: f32) -> Quat {
    let (sin, cos) = (2.0 * PI * phase).sin_cos();
    let [x, y, z] = match point {
        "hips" => [4.0 * sin, 8.0 * cos, 0.0],
        "waist" | "ribs" | "chest" => [4.0, -5.0 * cos, 2.0 * sin],
        "head" => [10.0 * sin, 25.0 * cos, 0.0],
        "arm" => [25.0 * cos, 0.0, -65.0],
        "elbow" => [0.0, -45.0 + 20.0 * cos, 0.0],
        "wrist" => [30.0 * sin, 0.0, -20.0 * cos],
        "index" | "middle" => [0.0, 0.0, -30.0 - 25.0 * sin],
        "thigh" => [-12.0 - 25.0 * cos, 0.0, 0.0],
        "knee" => [25.0 - 20.0 * sin, 0.0, 0.0],
        "ankle" => [-13.0 + 10.0 * cos + 16.0 * sin, 0.0, 0.0],
        _ => [0.0; 3],
    };
    Quat::from_euler(EulerRot::XYZ, x.to_radians(), y.to_radians(), z.to_radians())
}

pub struct Rig {
    pub source: ModelSource,
    pub anatomy: Anatomy,
    build: Build,
    joints: Vec<Joint>,
}

struct Joint {
    name: String,
    parent: Option<usize>,
    side: usize,
    place: &'static str,
    axes: Quat,
    is_control: bool,
}

impl Rig {
    /// With one take, `Stride`, of 1 s.
    pub fn new(vendor: Vendor, build: Build) -> Rig {
        let mut random = build.roll.map(fastrand::Rng::with_seed);
        let mut joints = Vec::<Joint>::new();
        for line in vendor.chains.lines() {
            for side in 0..if line.contains('#') { 2 } else { 1 } {
                let named =
                    |name: &str| vendor.prefix.to_owned() + &name.replace('#', vendor.sides[side]).replace('~', " ");
                let mut words = line.split_whitespace();
                let parent = named(words.next().unwrap());
                let mut parent = joints.iter().position(|joint| joint.name == parent);
                for (name, place) in words.map(|word| word.split_once('=').unwrap()) {
                    let axes =
                        random.as_mut().map(|random| Quat::from_array([0; 4].map(|_| random.f32() - 0.5)).normalize());
                    joints.push(Joint {
                        name: named(name),
                        parent,
                        side,
                        place: place.trim_end_matches('?'),
                        axes: axes.unwrap_or_default(),
                        is_control: place.ends_with('?'),
                    });
                    parent = Some(joints.len() - 1);
                }
            }
        }
        let at = |point: &str, side| {
            joints.iter().find(|it| it.place == point && it.side == side && !it.is_control).unwrap().name.clone()
        };
        let limb =
            |limb: usize| [["thigh", "knee", "ankle"], ["arm", "elbow", "wrist"]][limb / 2].map(|it| at(it, limb % 2));
        let facing = Quat::from_rotation_y(build.facing.to_radians());
        let anatomy = Anatomy { limbs: std::array::from_fn(limb), ankle: ANKLE * build.trunk, facing };
        let mut rig = Rig { source: ModelSource::new(vendor.name), anatomy, build, joints };
        rig.write_source(LOOSE_VENDORS.iter().any(|loose| loose.name == vendor.name));
        rig
    }

    fn write_source(&mut self, is_loose: bool) {
        let count = self.joints.len();
        let mut source = std::mem::take(&mut self.source);
        for (joint, rest) in self.joints.iter().zip(self.locals(self.build.rests_at)) {
            let mut written = JointSource::new(&joint.name).rest(rest);
            written.parent = joint.parent.or(self.build.armature.map(|_| count)).map(Into::into);
            source.joints.push(written);
        }
        source.joints.extend(self.build.armature.map(|_| JointSource::new("Armature").rest(self.armature())));
        source.skins.extend(self.build.rests_at.is_none().then(|| SkinSource::new("Body", 0..count)));

        let frames: Vec<_> =
            (0..=24).map(|frame| (f64::from(frame) / 24.0, self.locals(Some(frame as f32 / 24.0)))).collect();
        let hips = self.joints.iter().position(|joint| joint.place == "hips").unwrap();
        let mut take = Take::new("Stride")
            .channel(Channel::translation(hips, frames.iter().map(|(time, pose)| (*time, pose[hips].translation))));
        for joint in 0..count {
            if joint != hips && is_loose {
                take.channels.push(Channel::translation(
                    joint,
                    frames.iter().map(|(time, pose)| (*time, pose[joint].translation)),
                ));
            }
            take.channels
                .push(Channel::rotation(joint, frames.iter().map(|(time, pose)| (*time, pose[joint].rotation))));
        }
        self.source = source.take(take);
        self.add_mesh();
    }

    /// A vertex at each joint that is no control.
    fn add_mesh(&mut self) {
        let world = self.world(None);
        let bones = || (0..self.joints.len()).filter(|joint| !self.joints[*joint].is_control);
        let positions = bones().map(|joint| world[joint].translation.into()).collect();
        let mesh = MeshSource::new("Body", Binding::Skin(0), positions, Vec::new());
        let mesh = mesh.influences(bones().map(|joint| (joint as u16, 1.0)).collect());
        self.source.meshes.extend(self.build.rests_at.is_none().then_some(mesh));
    }

    fn armature(&self) -> Transform {
        let lying = |scale| Transform {
            rotation: Quat::from_rotation_x(PI / 2.0),
            scale: Vec3::splat(scale),
            ..Transform::IDENTITY
        };
        self.build.armature.map_or(Transform::IDENTITY, lying)
    }

    /// Each point's place and its part's rotation, on each side: at a moment of the take, or else in the stance.
    fn body(&self, seconds: Option<f32>) -> HashMap<(&'static str, usize), (Vec3, Quat)> {
        let Build { legs, trunk, droop, .. } = self.build;
        let mut body = HashMap::new();
        for side in 0..2 {
            let travel = vec3(0.0, -0.05, PACE * seconds.unwrap_or(0.0)) * 0.85 * legs * f32::from(seconds.is_some());
            body.insert(("floor", side), (Vec3::ZERO, Quat::IDENTITY));
            body.insert(("", side), (Vec3::Y * (0.85 * legs + (ANKLE + 0.05) * trunk) + travel, Quat::IDENTITY));
            for (index, &(point, above, offset)) in POINTS.iter().enumerate() {
                let is_right = side == 1 && index >= FIRST_SIDED;
                let mut offset = Vec3::from(offset) * if ["knee", "ankle"].contains(&point) { legs } else { trunk };
                let mut turn = match seconds {
                    Some(seconds) => stride(point, seconds + if is_right { 0.5 } else { 0.0 }),
                    None => Quat::from_rotation_z(if point == "arm" { -droop.to_radians() } else { 0.0 }),
                };
                if is_right {
                    offset.x = -offset.x;
                    turn = Quat::from_xyzw(turn.x, -turn.y, -turn.z, turn.w);
                }
                let (place, rotation) = body[&(above, side)];
                body.insert((point, side), (place + rotation * offset, rotation * turn));
            }
        }
        body
    }

    fn world(&self, seconds: Option<f32>) -> Vec<Affine3A> {
        let body = self.body(seconds);
        let facing = self.anatomy.facing;
        let world = |joint: &Joint| {
            let (from, to) = joint.place.split_once('>').unwrap_or((joint.place, joint.place));
            let (place, rotation) = body[&(from, joint.side)];
            let place = place.midpoint(body[&(to, joint.side)].0);
            Affine3A::from_scale_rotation_translation(
                self.armature().scale,
                facing * rotation * joint.axes,
                facing * place,
            )
        };
        self.joints.iter().map(world).collect()
    }

    fn locals(&self, seconds: Option<f32>) -> Vec<Transform> {
        let world = self.world(seconds);
        let local = |(joint, matrix): (&Joint, &Affine3A)| {
            let parent = joint.parent.map_or(self.armature().to_affine(), |parent| world[parent]);
            let (_, rotation, translation) = (parent.inverse() * *matrix).to_scale_rotation_translation();
            Transform { translation, rotation: rotation.normalize(), scale: Vec3::ONE }
        };
        self.joints.iter().zip(&world).map(local).collect()
    }

    /// The joints at a point, each with the model-space rotation that it has at a moment of the take.
    pub fn expected(&self, point: &str, seconds: f32) -> Vec<(&str, Quat)> {
        let joints = self.joints.iter().zip(self.world(Some(seconds))).filter(|(joint, _)| joint.place == point);
        let joints = joints.filter(|(joint, _)| !joint.is_control);
        joints.map(|(joint, world)| (joint.name.as_str(), world.to_scale_rotation_translation().1)).collect()
    }

    /// Keeps its skin, bound in a mesh space that `space` takes to the model's, but rests in its take.
    pub fn resting_in_a_pose(mut self, space: Affine3A) -> Rig {
        let bound = self.world(None);
        let inverse_binds = bound.iter().map(|joint| (joint.inverse() * space).into());
        self.source.skins[0].inverse_binds = Some(inverse_binds.collect());
        let sole =
            MeshSource::new("Sole", Binding::Skin(0), vec![space.inverse().transform_point3(Vec3::ZERO)], Vec::new());
        self.source.meshes = vec![sole.influences(vec![(0, 1.0)])];
        let pose = self.locals(Some(0.1));
        for (joint, rest) in self.source.joints.iter_mut().zip(pose) {
            joint.rest = rest;
        }
        self
    }

    /// Its body with another model's takes in place of its own.
    pub fn borrowing(&self, other: &ModelSource) -> ModelSource {
        let mut body = self.source.clone();
        body.takes.clear();
        body.add_takes_from(other);
        body
    }
}
